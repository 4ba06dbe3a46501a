/*
 * Usage: tenant THREADS PAUSE-MS SCRIPT
 *
 * A small service, to be linked with Lua's library. Each thread runs the script, as if for a
 * request, and then pauses for about that long.
 */
#include <err.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* From lua.h and lauxlib.h, which only the benchmark downloads. */
struct lua_State *luaL_newstate(void);
void luaL_openlibs(struct lua_State *state);
int luaL_loadstring(struct lua_State *state, const char *text);
int lua_pcallk(struct lua_State *state, int arguments, int results, int handler, long context,
	       void *continuation);

static long pause_us;
static const char *script;

static void *serve(void *unused)
{
	struct lua_State *state = luaL_newstate();
	unsigned int seed = gettid();

	luaL_openlibs(state);
	do {
		usleep(rand_r(&seed) % (2 * pause_us));
	} while (!luaL_loadstring(state, script) && !lua_pcallk(state, 0, 0, 0, 0, NULL));
	errx(EXIT_FAILURE, "the script failed");
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc != 4)
		errx(2, "see the top of tenant.c for its usage");
	pause_us = 1000 * strtol(argv[2], NULL, 10);
	script = argv[3];
	for (long left = strtol(argv[1], NULL, 10); left > 1; left--) {
		if (pthread_create(&thread, NULL, serve, NULL))
			errx(EXIT_FAILURE, "cannot start a thread");
	}
	serve(NULL);
}
