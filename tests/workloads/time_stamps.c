/*
 * Usage: time_stamps write|read FILE
 *
 * One process keeps writing the time to FILE. Another reads the clock, that stamp, and the clock
 * again. It calls in_order(), unless the stamp is from the future, which only a wrong walk would
 * find.
 */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned int ordered, reversed;

__attribute__((noinline)) static void in_order(void)
{
	ordered++;
}

__attribute__((noinline)) static void from_the_future(void)
{
	reversed++;
}

static long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int main(int argc, char **argv)
{
	int fd = argc == 3 ? open(argv[2], O_RDWR | O_CREAT, 0600) : -1;
	volatile long long *stamp = mmap(NULL, 8, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (stamp == MAP_FAILED || ftruncate(fd, 8))
		return 2;
	while (!strcmp(argv[1], "write"))
		*stamp = now_ns();
	for (;;) {
		now_ns();

		long long seen = *stamp;

		if (now_ns() >= seen)
			in_order();
		else
			from_the_future();
	}
}
