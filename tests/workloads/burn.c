/*
 * Usage: burn MILLISECONDS [threads|socket]
 *
 * Uses that much CPU time, however fast or busy the machine is. It can do so in two threads, or
 * with a socket that it never connects.
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>

static void *burn(void *milliseconds)
{
	clock_t end = strtol(milliseconds, NULL, 10) * (CLOCKS_PER_SEC / 1000);

	while (clock() < end)
		continue;
	return NULL;
}

int main(int argc, char **argv)
{
	const char *manner = argc > 2 ? argv[2] : "";
	pthread_t thread;

	if (argc < 2 || (!strcmp(manner, "socket") && socket(AF_INET, SOCK_STREAM, 0) < 0) ||
	    (!strcmp(manner, "threads") && pthread_create(&thread, NULL, burn, argv[1])))
		return EXIT_FAILURE;
	burn(argv[1]);
	return EXIT_SUCCESS;
}
