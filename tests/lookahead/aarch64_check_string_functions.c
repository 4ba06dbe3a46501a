/*
 * Usage: check_string_functions SEED CASES
 *
 * Walks through the string functions that glibc has chosen for this CPU, and then calls them. Each
 * walk must return, and know the same result and the same stores. Its vector registers start
 * unknown, its pointers may have tags, and its strings often touch a page that it may not read.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "aarch64_native.h"

#define MOST_REPORTS 10
#define MOST_STEPS 100000
#define AREA_BYTES 65536 /* whole pages of any size */
#define USED_BYTES 2048	 /* at one end of an area */
#define LONGEST 900

/* What each argument is: a string or the other, a byte, or a size. */
struct function {
	const char *name;
	void *address;
	const char *arguments;
};

#define FUNCTION(name, arguments) { #name, name, arguments }

struct checker {
	GRand *dice;
	__u8 *areas[2];
	__u64 stack[1024];
	struct machine machine;
	unsigned long calls, wrong;
};

static __u32 roll(struct checker *c, __u32 sides)
{
	return g_rand_int_range(c->dice, 0, (gint32)sides);
}

/* Where in `used` a string of `size` bytes starts: at either end, or anywhere. */
static __u8 *place(struct checker *c, __u8 *used, __u32 size)
{
	__u32 offsets[] = { 0, USED_BYTES - size, roll(c, USED_BYTES - size) };

	return used + offsets[roll(c, G_N_ELEMENTS(offsets))];
}

/* NULL if the walk returns to its caller. */
static const char *walk(struct checker *c, const struct function *function, const __u64 *arguments)
{
	struct machine *m = &c->machine;
	const __u64 caller = 0x1000;

	memcpy(m->bits, arguments, 3 * sizeof(*arguments));
	m->bits[LANE_LINK] = caller;
	m->bits[LANE_SP] = (__u64)&c->stack[G_N_ELEMENTS(c->stack)] & -16ULL;
	m->bits[LANE_IP] = (__u64)function->address;
	walk_begin(m, 0, WALK_MAX_BRANCHES, false);
	while (m->bits[LANE_IP] != caller) {
		m->walk.branch_count = 0;
		if (walk_step(m) || m->walk.steps > MOST_STEPS)
			return "no return";
	}
	for (__u32 index = 1; index <= m->memory.line_count && index < DATA_LINES; index++) {
		const struct data_line *line = &m->memory.lines[index];

		if (line->unknown && line->tag - (__u64)c->areas[0] < 4UL * AREA_BYTES)
			return "unknown stores";
	}
	return m->unknown[LANE_X0] ? "unknown result" : NULL;
}

static void check_call(struct checker *c, const struct function *function)
{
	__u32 length = roll(c, roll(c, 3) ? 70 : LONGEST),
	      end = roll(c, 2) * (AREA_BYTES - USED_BYTES);
	__u8 *used[] = { c->areas[0] + end, c->areas[1] + end }, before[2][USED_BYTES];
	__u8 *first = place(c, used[0], length + 1), *second = place(c, used[1], length + 1);
	__u64 arguments[3] = { 0 }, tag = roll(c, 4) ? 0 : (__u64)roll(c, 256) << 56;

	for (__u32 i = 0; i < length; i++)
		first[i] = second[i] = 'a' + roll(c, 20);
	first[length] = second[length] = 0;
	if (length && roll(c, 2))
		second[roll(c, length)] = roll(c, 2) ? 'z' : 0xe9;
	if (function->address == memmove && roll(c, 2))
		second = place(c, used[0], length + 1);
	for (int i = 0; function->arguments[i]; i++) {
		const __u64 choices[] = { (__u64)first | tag, (__u64)second | tag,
					  roll(c, 4) ? "az\xe9"[roll(c, 3)] & 0xff : 0, length };

		arguments[i] = choices[strcspn("12bn", (char[]){ function->arguments[i], 0 })];
	}
	for (int area = 0; area < 2; area++)
		memcpy(before[area], used[area], USED_BYTES);

	const char *fault = walk(c, function, arguments);
	__u64 result = ((__u64(*)(__u64, __u64, __u64))function->address)(
		arguments[0], arguments[1], arguments[2]);

	if (!fault && c->machine.bits[LANE_X0] != result)
		fault = "result";
	for (int area = 0; !fault && area < 2; area++)
		fault = stores_match(&c->machine, before[area], used[area], USED_BYTES) ? NULL
											: "stores";
	c->calls++;
	if (fault && c->wrong++ < MOST_REPORTS)
		printf("wrong: %s in %s, for %u bytes, at %08x\n", fault, function->name, length,
		       *fault == 'n' ? *(const __u32 *)c->machine.bits[LANE_IP] : 0);
}

int main(int argc, char **argv)
{
	static struct checker c;
	const struct function functions[] = {
		FUNCTION(memcpy, "12n"),   FUNCTION(memmove, "12n"),   FUNCTION(memset, "1bn"),
		FUNCTION(memcmp, "12n"),   FUNCTION(memchr, "2bn"),    FUNCTION(memrchr, "2bn"),
		FUNCTION(strlen, "1"),	   FUNCTION(strnlen, "1n"),    FUNCTION(strchr, "2b"),
		FUNCTION(strchrnul, "2b"), FUNCTION(strrchr, "2b"),    FUNCTION(strcmp, "12"),
		FUNCTION(strncmp, "12n"),  FUNCTION(strcpy, "12"),     FUNCTION(stpcpy, "12"),
		FUNCTION(strncpy, "12n"),  FUNCTION(strspn, "12"),     FUNCTION(strcspn, "12"),
		FUNCTION(strstr, "12"),	   FUNCTION(strcasecmp, "12"),
	};

	if (argc != 3) {
		fputs("usage: check_string_functions SEED CASES\n", stderr);
		return 2;
	}

	__u8 *arena = mmap(NULL, 5UL * AREA_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (size_t area = 0; area < 2; area++) {
		c.areas[area] = arena + (2 * area + 1) * AREA_BYTES;
		if (mprotect(c.areas[area], AREA_BYTES, PROT_READ | PROT_WRITE))
			g_error("cannot map the strings");
	}
	c.dice = g_rand_new_with_seed(strtoul(argv[1], NULL, 10));
	native_target_init();
	native_attach(getpid());
	native_target.pid = 0;
	machine_fit_to_this_thread(&c.machine);
	for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
		for (long left = strtol(argv[2], NULL, 10); left > 0; left--)
			check_call(&c, &functions[i]);
	}
	printf("%lu calls of %zu functions, %lu wrong\n", c.calls, G_N_ELEMENTS(functions),
	       c.wrong);
	return c.wrong != 0;
}
