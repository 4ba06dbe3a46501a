/*
 * Usage: mappers CPU-MS
 *
 * 16 threads that each map a block, compute for some microseconds and unmap it, for so much CPU
 * time. One of them nearly always holds the process's mmap lock, or waits for it.
 */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "work.h"

#define THREADS 16
#define BLOCK_BYTES 65536

static __attribute__((noinline)) void compute(volatile unsigned int *result)
{
	unsigned int state = *result | 1;

	for (int round = 0; round < 5000; round++) {
		state = state * 1664525 + 1013904223;
		if (state >> 29 == 0)
			*result = state;
	}
}

static void *map_and_compute(void *cpu_ms)
{
	while (thread_cpu_ms() < *(const long *)cpu_ms) {
		unsigned int *block = mmap(NULL, BLOCK_BYTES, PROT_READ | PROT_WRITE,
					   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		if (block == MAP_FAILED)
			abort();
		*(volatile unsigned int *)block = 1;
		compute(block);
		munmap(block, BLOCK_BYTES);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS];

	if (argc != 2)
		return 2;

	long cpu_ms = strtol(argv[1], NULL, 10) / THREADS;

	for (int i = 0; i < THREADS; i++) {
		if (pthread_create(&threads[i], NULL, map_and_compute, &cpu_ms))
			abort();
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
