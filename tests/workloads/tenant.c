/*
 * Usage: tenant THREADS IDLE-RATIO SCRIPT
 *
 * A small service, to be linked with Lua's library. Each thread runs the script, as if for a
 * request, and then pauses for about that many times the CPU time that it took. So the load stays
 * the same however slow the machine is.
 */
#include <err.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define FIRST_REQUEST_US 2000 /* a guess, which spreads the first requests out */

/* From lua.h and lauxlib.h, which only the benchmark downloads. */
struct lua_State *luaL_newstate(void);
void luaL_openlibs(struct lua_State *state);
int luaL_loadstring(struct lua_State *state, const char *text);
int lua_pcallk(struct lua_State *state, int arguments, int results, int handler, long context,
	       void *continuation);

static long idle_ratio;
static const char *script;

static long thread_cpu_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void *serve(void *unused)
{
	struct lua_State *state = luaL_newstate();
	unsigned int seed = gettid();
	long paid_us = -FIRST_REQUEST_US;

	luaL_openlibs(state);
	do {
		long used_us = thread_cpu_us();

		usleep(rand_r(&seed) % (2 * idle_ratio * (used_us - paid_us) + 1));
		paid_us = used_us;
	} while (!luaL_loadstring(state, script) && !lua_pcallk(state, 0, 0, 0, 0, NULL));
	errx(EXIT_FAILURE, "the script failed");
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc != 4)
		errx(2, "see the top of tenant.c for its usage");
	idle_ratio = strtol(argv[2], NULL, 10);
	script = argv[3];
	for (long left = strtol(argv[1], NULL, 10); left > 1; left--) {
		if (pthread_create(&thread, NULL, serve, NULL))
			errx(EXIT_FAILURE, "cannot start a thread");
	}
	serve(NULL);
}
