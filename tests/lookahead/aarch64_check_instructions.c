/*
 * Usage: check_instructions SEED CASES
 *
 * Runs random instructions on the A64 machine and on the CPU, and compares all that the machine
 * claims to know. For each form, CASES instructions are variations of it, and as many are random
 * words. Each runs once with all its inputs known, and once with some of them unknown and garbled.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "aarch64_native.h"
#include "aarch64_real_cpu.h"

#define MOST_REPORTS 20
#define STATES_PER_WORD 3
#define TRIES_FOR_A_KNOWN_RESULT 3000
/* No branch's distance leads out of this, and the forms' literals are in the data. */
#define RESERVED_BYTES (1UL << 29)
#define DATA_DISTANCE 65536
#define NOP 0xd503201f
#define FPCR_MODES 0x03c00000 /* rounding, flushing to zero, and the default NaN */

extern const __u32 forms[], forms_with_unknowns[], scalable_forms[], forms_end[];

struct checker {
	__u64 dice;
	__u32 *code; /* an instruction that prepares for the next, that next one, and zeros */
	__u8 *data;
	__u8 pristine[PAGE_BYTES];
	size_t page_size;
	struct cpu_state before, after;
	struct machine exact, blurred;
	unsigned long compared, faults, wrong;
};

/* SplitMix64. */
static __u64 random_bits(struct checker *c)
{
	__u64 bits = c->dice += 0x9e3779b97f4a7c15;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return bits ^ bits >> 31;
}

static __u32 roll(struct checker *c, __u32 sides)
{
	return random_bits(c) % sides;
}

static __u64 random_pointer(struct checker *c)
{
	__u64 offset = roll(c, PAGE_BYTES) & (roll(c, 3) ? -16U : ~0U);

	return (__u64)c->data + offset + (roll(c, 4) ? 0 : random_bits(c) << 56);
}

static __u64 random_integer(struct checker *c)
{
	switch (roll(c, 6)) {
	case 0:
		return roll(c, 40);
	case 1:
		return (1ULL << (8 << roll(c, 4) >> roll(c, 2)) / 2 % 64) + roll(c, 3) - 1;
	case 2:
		return (__s64)random_bits(c) >> roll(c, 64);
	case 3:
		return (__u64)roll(c, 2) << (roll(c, 2) ? 63 : 31);
	default:
		return random_bits(c);
	}
}

/* Numbers of few digits give exact results and ties, and the limits of integers test saturation. */
static __u64 random_float(struct checker *c, bool is_double)
{
	static const double rare[] = { 0,	 0x1p-1022,	  0x1p-1030,	    0x1p-126,
				       0x1p-130, 0x1p31,	  0x1p32,	    0x1p63,
				       0x1p64,	 0x1p1023,	  0x1p127,	    0x1p52,
				       0x1p23,	 __builtin_inf(), __builtin_nan("") };
	double number = roll(c, 4) ? roll(c, 40) / (double)(1 << roll(c, 3))
				   : rare[roll(c, G_N_ELEMENTS(rare))];
	float single;
	__u64 bits = 0;

	number = roll(c, 4) ? number : number / 3.7;
	number = roll(c, 3) ? number : -number;
	single = (float)number;
	memcpy(&bits, is_double ? (void *)&number : &single, is_double ? 8 : 4);
	return roll(c, 6) ? bits : bits + roll(c, 3) - 1;
}

static __u64 random_lane(struct checker *c, __u32 word)
{
	if (matches(word, 0x1e000000, 0x1e000000) && roll(c, 5))
		return random_float(c, bit(word, 22));
	if (roll(c, 2))
		return random_bits(c) & (roll(c, 2) ? 0x8181818181818181 : 0x3f3f3f3f3f3f3f3f);
	return random_integer(c);
}

static bool accesses_memory(__u32 word)
{
	return matches(word, 0x0a000000, 0x08000000) || matches(word, 0xbe000000, 0xa4000000);
}

/* The registers that the word does not name keep what earlier cases gave them. */
static void choose_state(struct checker *c, __u32 word)
{
	struct cpu_state *s = &c->before;
	const __u32 named[] = { rd(word), rn(word), rm(word), ra(word) };
	size_t lanes = MAX(c->exact.scalable_bytes / 8, 2);

	for (size_t i = 0; i < G_N_ELEMENTS(named); i++) {
		s->general[named[i]] = random_integer(c);
		for (size_t lane = 0; lane < lanes; lane++)
			s->vectors[named[i]][lane] = random_lane(c, word);
	}
	if (!roll(c, 6)) {
		s->general[rm(word)] = s->general[rn(word)];
		memcpy(s->vectors[rm(word)], s->vectors[rn(word)], sizeof(s->vectors[0]));
	}
	s->general[LANE_LINK] = random_pointer(c);
	s->general[LANE_X17] = random_pointer(c);
	if (accesses_memory(word) || matches(word, 0xfe000000, 0xd6000000))
		s->general[rn(word)] = random_pointer(c);
	if (matches(word, 0xffff0000, 0xdac10000) || matches(word, 0xffffffe0, 0xd50b7420))
		s->general[rd(word)] = random_pointer(c);
	/* So that some comparisons with memory find it equal. */
	if (matches(word, 0x3f207c00, 0x08207c00) && roll(c, 2) && rm(word) < LANE_LINK) {
		const __u8 *compared = &c->pristine[s->general[rn(word)] % PAGE_BYTES & -16U];

		memcpy(&s->general[rm(word)], compared, 8);
		memcpy(&s->general[rm(word) + 1], compared + (4 << bit(word, 30)), 8);
	}
	s->general[LANE_SP] &= -16ULL;
	s->predicates[field(word, 10, 3)] = (1ULL << roll(c, c->exact.scalable_bytes + 1)) - 1;
	s->pstate = (__u64)roll(c, 16) << NZCV_SHIFT;
	s->fpcr = random_bits(c) & FPCR_MODES;
	s->ip = (__u64)c->code;
}

/* What must run first for `word` to succeed: the signing of its pointer, or an exclusive load. */
static __u32 preparation_for(__u32 word)
{
	const __u32 pacia = 0xdac10000, paciza = 0xdac123e0, pacdza = 0xdac12be0;

	if (matches(word, 0xffffd000, 0xdac11000))
		return word & ~0x1000;
	if (matches(word, 0xffffffbf, 0xd503219f) || matches(word, 0xffffff9f, 0xd503239f))
		return word & ~0x80;
	if (matches(word, 0xfffffbff, 0xd65f0bff))
		return 0xd503233f | bit(word, 10) << 6;
	if (matches(word, 0xffdff81f, 0xd61f081f))
		return paciza | (word & 0x400) | rn(word);
	if (matches(word, 0xffdff800, 0xd71f0800))
		return pacia | (word & 0x400) | rd(word) << 5 | rn(word);
	if (matches(word, 0xff200400, 0xf8200400))
		return pacdza | bit(word, 23) << 10 | rn(word);
	if (matches(word, 0x3fe00000, 0x08000000))
		return word | 0x5f001f;
	if (matches(word, 0xbfe00000, 0x88200000))
		return (word & ~0x7c00) | 0x5f001f | (rn(word) + 1) % LANE_LINK << 10;
	return NOP;
}

static bool is_authenticated(__u32 word)
{
	return preparation_for(word) != NOP && !matches(word, 0x3f000000, 0x08000000);
}

/* The check of a signature would fail with these, which the machine does not foresee. */
static bool cannot_be_signed(__u32 word)
{
	__u32 signing = preparation_for(word);

	return matches(signing, 0xffff0000, 0xdac10000) &&
	       (rd(signing) == REGISTER_31 || rd(signing) == rn(signing));
}

static void load_state(struct machine *m, const struct cpu_state *s)
{
	memcpy(m->bits, s->general, sizeof(s->general));
	memcpy(&m->bits[LANE_V0], s->vectors, sizeof(s->vectors));
	m->bits[LANE_IP] = s->ip;
	m->bits[LANE_THREAD_POINTER] = s->thread_pointer;
	walk_begin(m, s->pstate, WALK_MAX_BRANCHES, false);
	memset(&m->unknown[LANE_P0], 0, LANE_COUNT - LANE_P0);
	for (int reg = 0; reg < PREDICATE_REGISTERS; reg++)
		m->bits[LANE_P0 + reg] = count_bits(s->predicates[reg]);
}

static void blur_lane(struct checker *c, __u32 lane)
{
	struct machine *m = &c->blurred;
	__u8 unknown = roll(c, 2)   ? 1 << roll(c, 8)
		       : roll(c, 2) ? (1 << roll(c, 9)) - 1
				    : roll(c, 256);

	/* Signing leaves these bytes unknown, and never garbled. */
	if (roll(c, 3) || m->unknown[lane] || unknown == unknown_of(m->traits.signature_mask))
		return;
	m->unknown[lane] = unknown;
	m->bits[lane] ^= random_bits(c) & doubt_of(unknown);
}

static void blur(struct checker *c, __u32 word)
{
	const __u32 named[] = { rd(word), rn(word), rm(word), ra(word) };

	for (size_t i = 0; i < G_N_ELEMENTS(named); i++) {
		blur_lane(c, named[i]);
		for (int lane = 0; lane < VECTOR_LANES; lane++)
			blur_lane(c, vector_lane(named[i]) + lane);
	}
	blur_lane(c, LANE_P0 + field(word, 10, 3));
	c->blurred.unknown_flags = roll(c, 3) ? 0 : roll(c, 16);
	c->blurred.flags ^= roll(c, 16) & c->blurred.unknown_flags;
}

static int run_machine(const struct checker *c, struct machine *m)
{
	int end = m->bits[LANE_IP] == (__u64)c->code ? walk_step(m) : WALK_GOES_ON;

	return end ?: walk_step(m);
}

/* NULL if the CPU has all that the machine knows. */
static const char *find_difference(const struct checker *c, const struct machine *m)
{
	const struct cpu_state *s = &c->after;
	/* QEMU 7.2 fails to clear SVE's part of a register after some of Advanced SIMD. */
	int lanes = matches(c->code[1], 0xbc000000, 0x0c000000) ||
				    matches(c->code[1], 0x8e000000, 0x0e000000)
			    ? 2
			    : VECTOR_LANES;

	if (m->bits[LANE_IP] != s->ip)
		return "next address";
	if ((m->flags ^ s->pstate >> NZCV_SHIFT) & FLAGS_ALL & ~m->unknown_flags)
		return "flags";
	if (!value_matches(lane_read(m, LANE_THREAD_POINTER), s->thread_pointer))
		return "thread pointer";
	for (int reg = 0; reg < GENERAL_REGISTERS; reg++) {
		if (!value_matches(lane_read(m, reg), s->general[reg]))
			return "general register";
		for (int lane = 0; lane < lanes; lane++) {
			if (!value_matches(lane_read(m, vector_lane(reg) + lane),
					   s->vectors[reg][lane]))
				return "vector";
		}
	}
	for (int reg = 0; reg < PREDICATE_REGISTERS; reg++) {
		if (!m->unknown[LANE_P0 + reg] &&
		    (1ULL << m->bits[LANE_P0 + reg]) - 1 != s->predicates[reg])
			return "predicate";
	}
	return stores_match(m, c->pristine, c->data, PAGE_BYTES) ? NULL : "memory";
}

static bool knows_all(const struct machine *m)
{
	__u8 unknown = m->unknown_flags;

	for (int lane = 0; lane < LANE_COUNT; lane++)
		unknown |= lane < GENERAL_REGISTERS || lane >= LANE_P0 ? m->unknown[lane] : 0;
	return !unknown;
}

static void report(struct checker *c, __u32 word, const char *what, const char *how)
{
	const struct cpu_state *s = &c->before;

	if (c->wrong++ < MOST_REPORTS)
		printf("wrong: %s after %08x, %s; x %llx %llx, v %llx %llx %llx, FPCR %x\n", what,
		       word, how, s->general[rn(word)], s->general[rm(word)],
		       s->vectors[rn(word)][0], s->vectors[rm(word)][0], s->vectors[ra(word)][0],
		       s->fpcr);
}

/* The machine goes on at a vector instruction that it has no rule for, even if the CPU does not. */
static bool may_trap(const struct machine *m, __u32 word)
{
	const __u32 bc_cond = 0x54000010;

	return (bit(word, 26) && m->unknown[vector_lane(rd(word))] == ALL_UNKNOWN) ||
	       matches(word, 0xff000010, bc_cond) || matches(word, 0xffffffe0, SYSTEM_CNTVCTSS);
}

/* Sets up both machines and runs them. Returns the exact one's end. */
static int run_machines(struct checker *c, __u32 word, int *blurred_end)
{
	load_state(&c->exact, &c->before);

	int end = run_machine(c, &c->exact);

	/* Most large offsets miss the data, so the base makes up for them. */
	if (end == WALK_FAULT && !is_authenticated(word) && rn(word) != LANE_SP && roll(c, 8)) {
		c->before.general[rn(word)] += random_pointer(c) - c->exact.bits[LANE_ADDRESS];
		load_state(&c->exact, &c->before);
		end = run_machine(c, &c->exact);
	}
	load_state(&c->blurred, &c->before);
	blur(c, word);
	*blurred_end = run_machine(c, &c->blurred);
	return end;
}

static void put_code(struct checker *c, __u32 first, __u32 second)
{
	if (c->code[0] == first && c->code[1] == second)
		return;
	c->code[0] = first;
	c->code[1] = second;
	__builtin___clear_cache((char *)c->code, (char *)&c->code[2]);
}

/* The machine knows only two pages, so elsewhere it may take the checker's memory for unmapped. */
static bool is_sure_fault(const struct checker *c, int end)
{
	__u64 address = c->exact.bits[LANE_ADDRESS];

	return end == WALK_FAULT &&
	       (address >> 48 || address - (__u64)c->code + RESERVED_BYTES / 2 < RESERVED_BYTES);
}

/* Returns whether the machine ran the word, and knew all its results. */
static bool check_case(struct checker *c, __u32 word)
{
	int blurred_end;

	choose_state(c, word);
	/* A walk may also start with a pointer that the CPU has signed. */
	if (is_authenticated(word) && roll(c, 2)) {
		put_code(c, preparation_for(word), 0);
		real_cpu_run(&c->before, &c->after);
		c->before = c->after;
	}
	put_code(c, preparation_for(word), word);

	int end = run_machines(c, word, &blurred_end);
	__u64 address = (__u64)&c->code[1];

	if ((end && !is_sure_fault(c, end)) ||
	    (!end && c->exact.bits[LANE_IP] - (__u64)c->code < 8) ||
	    (is_authenticated(word) && !knows_all(&c->exact)))
		return false;

	int signal = real_cpu_run(&c->before, &c->after);
	bool has_trapped = c->after.ip == address || c->after.ip == (__u64)c->code;
	const char *difference;

	c->compared += !end && !has_trapped;
	c->faults += end && has_trapped;
	if (end && (!has_trapped || signal == SIGILL))
		report(c, word, "fault", "which the CPU does not take");
	else if (!end && has_trapped && !may_trap(&c->exact, word))
		report(c, word, strsignal(signal), "which the machine does not take");
	else if (!has_trapped && (difference = find_difference(c, &c->exact)))
		report(c, word, difference, "with all inputs known");
	else if (!has_trapped && !blurred_end && (difference = find_difference(c, &c->blurred)))
		report(c, word, difference, "with some inputs unknown");
	memcpy(c->data, c->pristine, PAGE_BYTES);
	return !end && !has_trapped && knows_all(&c->exact);
}

static void check_word(struct checker *c, __u32 word)
{
	for (int i = 0; i < STATES_PER_WORD && !cannot_be_signed(word); i++) {
		check_case(c, word);
		if (!c->exact.walk.steps || c->exact.bits[LANE_IP] == (__u64)&c->code[1])
			break;
	}
}

/* With a few bits flipped, or with some of its usual fields chosen afresh. */
static __u32 variation_of(struct checker *c, __u32 word)
{
	static const __u32 fields[] = { 0x1f, 0x3e0, 0xfc00, 0x1f0000, 0xc00000, 0xe0000000 };

	if (roll(c, 2)) {
		for (__u32 flips = roll(c, 4); flips; flips--)
			word ^= 1U << roll(c, 32);
		return word;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
		word ^= roll(c, 3) ? 0 : random_bits(c) & fields[i];
	return word;
}

static void check_form(struct checker *c, const __u32 *form, long cases)
{
	bool can_be_known = form < forms_with_unknowns || form >= scalable_forms;
	int tries = 0;

	while (can_be_known && !check_case(c, *form) && ++tries < TRIES_FOR_A_KNOWN_RESULT)
		;
	if (tries == TRIES_FOR_A_KNOWN_RESULT)
		report(c, *form, "no rule", "or one that never knows the result");
	for (long i = 0; i < cases; i++) {
		check_word(c, variation_of(c, *form));
		check_word(c, random_bits(c));
	}
}

static void *map_region(struct checker *c, __u8 *start, int protection, int flags)
{
	struct region region = { (__u64)start, c->page_size, flags };

	if (mprotect(start, c->page_size, protection))
		g_error("cannot map a page");
	g_array_append_val(native_target.regions, region);
	return start;
}

static void set_up(struct checker *c)
{
	__u8 *middle =
		(__u8 *)mmap(NULL, RESERVED_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) +
		RESERVED_BYTES / 2;

	native_target_init();
	c->page_size = getauxval(AT_PAGESZ);
	c->code = map_region(c, middle, PROT_READ | PROT_WRITE | PROT_EXEC, REGION_CODE);
	c->data = map_region(c, middle + DATA_DISTANCE, PROT_READ | PROT_WRITE,
			     REGION_READABLE | REGION_WRITABLE);
	for (size_t i = 0; i < PAGE_BYTES; i++)
		c->data[i] = c->pristine[i] = random_bits(c);
	machine_fit_to_this_thread(&c->exact);
	machine_fit_to_this_thread(&c->blurred);
	c->before.thread_pointer = c->exact.bits[LANE_THREAD_POINTER];
	real_cpu_init(c->exact.scalable_bytes);
}

int main(int argc, char **argv)
{
	static struct checker c;

	if (argc != 3) {
		fputs("usage: check_instructions SEED CASES\n", stderr);
		return 2;
	}
	c.dice = strtoull(argv[1], NULL, 10) << 32;
	set_up(&c);

	/* Of the features that the forms use, the last to arrive were these two. */
	if (!(getauxval(AT_HWCAP) & HWCAP_PACA) || !(getauxval(AT_HWCAP) & HWCAP_ILRCPC) ||
	    c.exact.scalable_bytes > VECTOR_BYTES || c.page_size != PAGE_BYTES) {
		puts("needs Armv8.4 with signed pointers, pages of 4 KB, and at most 256 bits of "
		     "SVE");
		return 77;
	}

	const __u32 *end = c.exact.scalable_bytes ? forms_end : scalable_forms;

	for (const __u32 *form = forms; form < end; form++)
		check_form(&c, form, strtol(argv[2], NULL, 10));
	printf("%td forms, %lu cases compared, %lu faults foreseen, %lu wrong\n", end - forms,
	       c.compared, c.faults, c.wrong);
	return c.wrong != 0;
}
