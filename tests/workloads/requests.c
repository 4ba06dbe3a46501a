/*
 * Usage: requests [GATE]
 *
 * A server with a thread for each request. Requests take four fifths of its CPU time, and its one
 * long-lived thread the rest. With a GATE, it begins once that file exists.
 */
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define REQUESTS 1000
#define REQUEST_US 1600

static long thread_cpu_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static inline __attribute__((always_inline)) void work_us(long cpu_us)
{
	for (long end = thread_cpu_us() + cpu_us; thread_cpu_us() < end;) {
		for (volatile int i = 0; i < 20000; i++)
			;
	}
}

__attribute__((noinline)) static void *request(void *unused)
{
	work_us(REQUEST_US);
	return NULL;
}

__attribute__((noinline)) static void background(void)
{
	work_us(REQUESTS * REQUEST_US / 4);
}

int main(int argc, char **argv)
{
	puts("ready");
	fflush(stdout);
	while (argc > 1 && access(argv[1], F_OK))
		usleep(1000);
	for (int i = 0; i < REQUESTS; i++) {
		pthread_t thread;

		if (pthread_create(&thread, NULL, request, NULL))
			errx(EXIT_FAILURE, "cannot start a thread");
		pthread_join(thread, NULL);
	}
	background();
	return EXIT_SUCCESS;
}
