/*
 * Reads each clock of the vDSO over and over, and branches on what it says. It calls time_is_sane()
 * if the readings agree with those of its start and never go back, and otherwise time_is_absurd(),
 * which only a walk with a wrong clock would reach. It never ends.
 */
#include <sys/time.h>
#include <time.h>

#define LONGEST_RUN_S 3600

static volatile unsigned int sane, absurd;

__attribute__((noinline)) static void time_is_sane(void)
{
	sane++;
}

__attribute__((noinline)) static void time_is_absurd(void)
{
	absurd++;
}

static long long read_us(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

static void judge(long long now_us, long long *last_us)
{
	if (now_us >= *last_us && now_us < *last_us + LONGEST_RUN_S * 1000000LL)
		time_is_sane();
	else
		time_is_absurd();
	*last_us = now_us;
}

int main(void)
{
	long long monotonic = read_us(CLOCK_MONOTONIC), coarse = read_us(CLOCK_REALTIME_COARSE);
	long long real = read_us(CLOCK_REALTIME);
	struct timeval day;

	for (;;) {
		judge(read_us(CLOCK_MONOTONIC), &monotonic);
		judge(read_us(CLOCK_REALTIME), &real);
		judge(read_us(CLOCK_REALTIME_COARSE), &coarse);
		gettimeofday(&day, NULL);
		judge(day.tv_sec * 1000000LL + day.tv_usec, &real);
		/* The coarse clock is at most a tick behind. */
		if (real - coarse > 20 * 1000000LL)
			time_is_absurd();
	}
}
