/*
 * Usage: check_string_functions SEED CASES
 *
 * Runs every variant of glibc's string functions in the look-ahead machine, also those that this
 * CPU could not run. Each must return, and agree with a plain call in its result and in what it
 * stores.
 */
#include <Zydis/Zydis.h>
#include <asm/prctl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <wchar.h>

#include "native.h"
#include "record/lookahead/statistics.h"

#define EXIT_SKIPPED 77
#define MOST_VARIANTS 32
#define MOST_INSTRUCTIONS 100000
#define RETURN_ADDRESS 0x1000
/* Enough for the unrolled loops, and too little for REP MOVSB, which a walk does not follow. */
#define LONGEST_BYTES 1200
#define AREA_BYTES (2UL * PAGE_BYTES)

enum result_kind {
	EXACT,
	SIGN, /* of an int */
	ZERO_OR_NOT,
};

/*
 * A letter for each argument:
 *   a  a string
 *   b  one that is much like it
 *   d  a destination; o may overlap the string, and t has room after a string of its own
 *   c  a character; p occurs in the string
 *   s  a short string, often from within the first
 *   n  a count within the string; l may exceed it
 */
struct function {
	const char *name;
	const char *arguments;
	enum result_kind result;
};

static const struct function functions[] = {
	{ "memcpy", "dan" },
	{ "mempcpy", "dan" },
	{ "memmove", "oan" },
	{ "memset", "dcn" },
	{ "memcmp", "abn", SIGN },
	{ "__memcmpeq", "abn", ZERO_OR_NOT },
	{ "memchr", "acn" },
	{ "memrchr", "acn" },
	{ "rawmemchr", "ap" },
	{ "strlen", "a" },
	{ "strnlen", "al" },
	{ "strcmp", "ab", SIGN },
	{ "strncmp", "abl", SIGN },
	{ "strcasecmp", "ab", SIGN },
	{ "strncasecmp", "abl", SIGN },
	{ "strchr", "ac" },
	{ "strchrnul", "ac" },
	{ "strrchr", "ac" },
	{ "strstr", "as" },
	{ "strcpy", "da" },
	{ "stpcpy", "da" },
	{ "strncpy", "dal" },
	{ "stpncpy", "dal" },
	{ "strcat", "ta" },
	{ "strncat", "tal" },
	{ "wmemset", "dcn" },
	{ "wmemcmp", "abn", SIGN },
	{ "wmemchr", "acn" },
	{ "wcslen", "a" },
	{ "wcsnlen", "al" },
	{ "wcscmp", "ab", SIGN },
	{ "wcsncmp", "abl", SIGN },
	{ "wcschr", "ac" },
	{ "wcsrchr", "ac" },
};

/* glibc's struct libc_ifunc_impl, which it exports for its own tests. */
struct variant {
	const char *name;
	void *address;
	bool is_usable;
};

typedef size_t list_variants_function(const char *name, struct variant *variants, size_t most);

/* Each area lies between pages that cannot be read. */
struct arena {
	struct {
		__u8 guard[PAGE_BYTES];
		__u8 bytes[AREA_BYTES];
	} areas[2];
	__u8 guard[PAGE_BYTES];
	__u64 stack[PAGE_BYTES];
};

struct call {
	__u64 arguments[3];
	size_t length; /* of the string, in bytes */
};

/* What the machine made of a call. */
struct prediction {
	int end;
	struct value result;
	bool has_unknown_bytes;
	__u8 bytes[2][AREA_BYTES];
	bool is_unknown[2][AREA_BYTES];
};

static struct machine machine;
static struct arena *arena;
static GRand *dice;
static __u64 fs_base;

static size_t roll(size_t sides)
{
	return g_rand_int_range(dice, 0, (gint32)sides);
}

/* Where `size` bytes fit: mostly at a guard, or across the boundary between the two pages. */
static __u8 *place(int area, size_t size, size_t unit)
{
	size_t slack = roll(2) ? roll(4 * unit) : roll(130);
	size_t offsets[] = { slack, AREA_BYTES - size - slack, PAGE_BYTES - slack,
			     PAGE_BYTES - roll(size + 1), roll(AREA_BYTES - size) };

	return arena->areas[area].bytes + offsets[roll(G_N_ELEMENTS(offsets))] / unit * unit;
}

/* Never 0. Letters are common, for the sake of strcasecmp() and strstr(). */
static __u32 random_character(size_t unit)
{
	if (roll(4))
		return (roll(2) ? 'a' : 'A') + roll(26);
	return (1 + roll(255)) << 8 * roll(unit);
}

static void put_character(__u8 *string, size_t index, __u32 character, size_t unit)
{
	memcpy(string + index * unit, &character, unit);
}

static __u8 *make_string(size_t length, size_t unit)
{
	__u8 *string = place(0, (length + 1) * unit, unit);

	for (size_t i = 0; i < length; i++)
		put_character(string, i, random_character(unit), unit);
	put_character(string, length, 0, unit);
	return string;
}

static __u8 *make_similar(const __u8 *string, size_t length, size_t unit, size_t room)
{
	__u8 *similar = memcpy(place(1, room * unit, unit), string, (length + 1) * unit);

	for (size_t changes = length ? roll(3) : 0; changes; changes--) {
		size_t at = roll(length);

		if (roll(2))
			similar[at * unit] ^= 'a' ^ 'A';
		else
			put_character(similar, at, roll(4) ? random_character(unit) : 0, unit);
	}
	return similar;
}

static __u8 *make_substring(const __u8 *string, size_t length)
{
	size_t start = roll(length + 1), size = roll(MIN(length - start, 80) + 1);
	__u8 *substring = memcpy(place(1, size + 1, 1), string + start, size);

	substring[size] = 0;
	if (size && roll(2))
		substring[roll(size)] = random_character(1);
	return substring;
}

static __u8 *place_overlapping(const __u8 *string, size_t length)
{
	__u8 *area = arena->areas[0].bytes;
	ptrdiff_t offset = string - area + (ptrdiff_t)roll(2 * length + 1) - (ptrdiff_t)length;

	return area + CLAMP(offset, 0, (ptrdiff_t)(AREA_BYTES - length));
}

static __u64 make_argument(const struct function *function, char kind, __u8 *string, size_t length,
			   size_t unit)
{
	__u32 character = roll(2) ? '#' : random_character(unit);

	switch (kind) {
	case 'a':
		return (__u64)string;
	case 'b':
		return (__u64)make_similar(string, length, unit, length + 1);
	case 'd':
		return (__u64)place(
			1, (length + 1) * unit * (strchr(function->arguments, 'l') ? 2 : 1), unit);
	case 'o':
		return (__u64)place_overlapping(string, length);
	case 't':
		return (__u64)make_similar(string, length, unit, 2 * length + 1);
	case 's':
		return (__u64)make_substring(string, length);
	case 'c':
	case 'p':
		if (!length || !roll(8))
			return 0;
		for (size_t copies = roll(3) + (kind == 'p'); copies; copies--)
			put_character(string, roll(length), character, unit);
		return character;
	case 'n':
		return roll(4) ? length : roll(length + 1);
	default:
		return roll(2 * length + 2);
	}
}

static struct call make_call(const struct function *function)
{
	static const size_t limits[] = { 18, 70, 300, LONGEST_BYTES };
	size_t unit = function->name[0] == 'w' ? sizeof(wchar_t) : 1;
	size_t length = roll(limits[roll(G_N_ELEMENTS(limits))]) / unit;
	__u8 *string = make_string(length, unit);
	struct call call = { .length = length * unit };

	for (int i = 0; function->arguments[i]; i++)
		call.arguments[i] =
			make_argument(function, function->arguments[i], string, length, unit);
	return call;
}

static int run_machine(const struct variant *variant, const struct call *call)
{
	__u64 *return_slot = &arena->stack[G_N_ELEMENTS(arena->stack) - 1];

	/* Vectors and masks are unknown, and hold garbage in case the machine trusts them. */
	for (int lane = 0; lane < LANE_COUNT; lane++) {
		if (lane < GENERAL_REGISTERS || lane >= LANE_K0)
			machine.bits[lane] = g_rand_int(dice) * 0x9e3779b97f4a7c15;
	}
	*return_slot = RETURN_ADDRESS;
	machine.bits[LANE_RSP] = (__u64)return_slot;
	machine.bits[LANE_RDI] = call->arguments[0];
	machine.bits[LANE_RSI] = call->arguments[1];
	machine.bits[LANE_RDX] = call->arguments[2];
	machine.bits[LANE_IP] = (__u64)variant->address;
	machine.bits[LANE_FS_BASE] = fs_base;
	walk_begin(&machine, 0, UINT32_MAX, false);
	for (int i = 0; i < MOST_INSTRUCTIONS; i++) {
		int end = native_run_instruction(&machine);

		if (end || machine.bits[LANE_IP] == RETURN_ADDRESS)
			return end;
	}
	return WALK_STEP_LIMIT;
}

/* Lays the machine's stores over a copy of the area. */
static void predict_area(struct prediction *p, int area)
{
	const struct memory *memory = &machine.memory;
	__u64 start = (__u64)arena->areas[area].bytes;

	memcpy(p->bytes[area], arena->areas[area].bytes, AREA_BYTES);
	memset(p->is_unknown[area], false, AREA_BYTES);
	for (__u64 address = MAX(start, memory->forgotten_start);
	     address < MIN(start + AREA_BYTES, memory->forgotten_end); address++)
		p->has_unknown_bytes = p->is_unknown[area][address - start] = true;
	for (__u32 i = 1; i <= MIN(memory->line_count, DATA_LINES - 1); i++) {
		const struct data_line *line = &memory->lines[i];
		__u64 offset = line->tag - (DATA_LINE_BYTES - 1) - start;

		if (!line->is_dirty || offset >= AREA_BYTES)
			continue;
		memcpy(&p->bytes[area][offset], line->bytes, DATA_LINE_BYTES);
		for (int byte = 0; byte < DATA_LINE_BYTES; byte++)
			p->is_unknown[area][offset + byte] = line->unknown >> byte & 1;
		p->has_unknown_bytes |= line->unknown != 0;
	}
}

static void predict(struct prediction *p, const struct function *function,
		    const struct variant *variant, const struct call *call)
{
	p->end = run_machine(variant, call);
	p->result =
		value_truncate(lane_read(&machine, LANE_RAX), function->result == EXACT ? 8 : 4);
	p->has_unknown_bytes = false;
	predict_area(p, 0);
	predict_area(p, 1);
}

static bool area_matches(const struct prediction *p, int area)
{
	const __u8 *actual = arena->areas[area].bytes;

	if (!p->has_unknown_bytes)
		return !memcmp(p->bytes[area], actual, AREA_BYTES);
	for (size_t i = 0; i < AREA_BYTES; i++) {
		if (!p->is_unknown[area][i] && p->bytes[area][i] != actual[i])
			return false;
	}
	return true;
}

static bool result_matches(enum result_kind kind, struct value claimed, __u64 actual)
{
	if (kind == EXACT)
		return value_matches(claimed, actual);
	if (claimed.unknown)
		return true;
	if (kind == SIGN)
		return COMPARE((int)claimed.bits, 0) == COMPARE((int)actual, 0);
	return !claimed.bits == !(int)actual;
}

/* The machine reads the whole operand, so it stops at a guard that the mask lets the CPU ignore. */
static bool is_masked_access_to_guard(void)
{
	struct micro_op *op = code_op(&machine, machine.next_op);
	__u64 last = operand_address(&machine, op).bits + op_source_size(op) - 1;
	ZydisDisassembledInstruction text;

	return last - (__u64)arena < offsetof(struct arena, stack) &&
	       ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, 0,
						  (void *)machine.bits[LANE_IP],
						  ZYDIS_MAX_INSTRUCTION_LENGTH, &text)) &&
	       text.info.avx.mask.reg > ZYDIS_REGISTER_K0;
}

/* Giving up for lack of knowledge is never wrong. A fault or an endless loop is. */
static const char *find_error(const struct function *function, const struct call *call,
			      const struct prediction *p)
{
	__u64 (*plain)(__u64, __u64, __u64) = dlsym(RTLD_DEFAULT, function->name);
	__u64 actual = plain(call->arguments[0], call->arguments[1], call->arguments[2]);

	if ((p->end == WALK_FAULT && !is_masked_access_to_guard()) || p->end == WALK_STEP_LIMIT)
		return walk_end_name(p->end);
	if (p->end)
		return NULL;
	if (!result_matches(function->result, p->result, actual))
		return "result";
	return area_matches(p, 0) && area_matches(p, 1) ? NULL : "stores";
}

static const char *find_gap(const struct prediction *p)
{
	/* find_error() has judged a fault. */
	if (p->end)
		return p->end == WALK_FAULT ? NULL : walk_end_name(p->end);
	return p->result.unknown ? "result" : p->has_unknown_bytes ? "stores" : NULL;
}

/* Those that need transactional memory, and those that glibc does not choose by itself. */
static bool may_end_unknown(const struct function *function, const struct variant *variant)
{
	g_autofree char *only_rep = g_strdup_printf("__%s_erms", function->name);

	return strstr(variant->name, "_rtm") || strstr(variant->name, "_evex512") ||
	       !strcmp(variant->name, only_rep);
}

/*
 * In glibc 2.39, wcschr's misses characters in a string that starts near the end of a page. The
 * other two are its siblings, and glibc chooses none of them.
 */
static bool is_faulty(const struct variant *variant)
{
	static const char *const names[] = { "__wcschr_evex512", "__strchr_evex512",
					     "__strchrnul_evex512", NULL };

	return g_strv_contains(names, variant->name);
}

struct totals {
	unsigned int variants;
	unsigned int known;
	unsigned int known_avx512;
	unsigned int wrong;
	unsigned int unknown; /* and not excused */
};

static void report(const char *verdict, const char *what, const struct variant *variant,
		   const struct call *call)
{
	printf("%s: %s in %s(%#llx, %#llx, %#llx), with a string of %zu bytes", verdict, what,
	       variant->name, call->arguments[0], call->arguments[1], call->arguments[2],
	       call->length);
	if (machine.bits[LANE_IP] != RETURN_ADDRESS)
		printf(", at offset %lld", machine.bits[LANE_IP] - (__u64)variant->address);
	putchar('\n');
}

static void check_variant(const struct function *function, const struct variant *variant,
			  unsigned int cases, struct totals *totals)
{
	static struct prediction prediction;
	bool is_always_known = true;

	totals->variants++;
	for (unsigned int i = 0; i < cases; i++) {
		struct call call = make_call(function);

		predict(&prediction, function, variant, &call);

		const char *error = find_error(function, &call, &prediction);
		const char *gap = find_gap(&prediction);

		if (error) {
			report("wrong", error, variant, &call);
			totals->wrong++;
			return;
		}
		if (gap && is_always_known && !may_end_unknown(function, variant)) {
			report("unknown", gap, variant, &call);
			totals->unknown++;
		}
		is_always_known &= !gap;
	}
	totals->known += is_always_known;
	totals->known_avx512 += is_always_known && (strstr(variant->name, "_evex") ||
						    strstr(variant->name, "_avx512"));
}

static void set_up(guint32 seed)
{
	dice = g_rand_new_with_seed(seed);
	arena = mmap(NULL, sizeof(*arena), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		     0);
	if (arena == MAP_FAILED || mprotect(arena->areas[0].guard, PAGE_BYTES, PROT_NONE) ||
	    mprotect(arena->areas[1].guard, PAGE_BYTES, PROT_NONE) ||
	    mprotect(arena->guard, PAGE_BYTES, PROT_NONE))
		g_error("cannot map the arena: %s", g_strerror(errno));
	syscall(SYS_arch_prctl, ARCH_GET_FS, &fs_base);
	native_init();
	native_attach(getpid());
	native_target.pid = 0;
}

int main(int argc, char **argv)
{
	list_variants_function *list_variants = dlsym(RTLD_DEFAULT, "__libc_ifunc_impl_list");
	struct totals totals = { 0 };

	if (argc != 3) {
		fputs("usage: check_string_functions SEED CASES\n", stderr);
		return 2;
	}
	if (!list_variants) {
		puts("this C library does not list its variants");
		return EXIT_SKIPPED;
	}
	set_up(strtoul(argv[1], NULL, 0));
	for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
		struct variant variants[MOST_VARIANTS];
		size_t count = list_variants(functions[i].name, variants, MOST_VARIANTS);

		for (size_t k = 0; k < count; k++) {
			if (!is_faulty(&variants[k]))
				check_variant(&functions[i], &variants[k],
					      strtoul(argv[2], NULL, 0), &totals);
		}
	}
	printf("%u variants, %u always known, %u of them AVX-512, %u wrong\n", totals.variants,
	       totals.known, totals.known_avx512, totals.wrong);
	return totals.wrong || totals.unknown;
}
