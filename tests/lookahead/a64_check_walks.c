/*
 * A library for qemu-aarch64, which scripts/lib/a64_walks.sh preloads. It starts walks at random
 * instructions, and compares each with what the program then does: in its branches, and in every
 * general register and flag that it knew. Walks overlap, so one run serves any number of them.
 *
 * It prints a summary when the program exits, and ends it with status 1 if a walk was wrong. Its
 * options are in $CHECK_WALKS.
 *
 * The emulator has no vDSO, so programs make the system call that a walk's vDSO would make. Both
 * the program and the walks get a clock that goes by the instructions that have run.
 */
#define __TARGET_ARCH_arm64

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "emulator_log.h"
#include "lookahead/a64/step.h"
#include "lookahead/weight.h"
#include "record/lookahead/program.h"
#include "record/lookahead/statistics.h"
#include "target.h"

#define MOST_REPORTS 10
#define SVC 0xd4000001

/* From the kernel's table of system calls. */
#define CALL_EXIT_GROUP 94
#define CALL_ACCEPT 202
#define CALL_ACCEPT4 242
#define FIRST_MAPPING_CALL 214 /* from brk, by munmap and mmap, to mprotect */
#define LAST_MAPPING_CALL 226

static int gap = 2000, seed = 1, scalable_bytes;
static gint64 signature_mask, zero_block_id;
static gboolean waits_for_client, lacks_thread_pointer;
static char *scored_path;

static const GOptionEntry options[] = {
	{ "gap", 0, 0, G_OPTION_ARG_INT, &gap, "Mean instructions between the starts of walks",
	  "N" },
	{ "seed", 0, 0, G_OPTION_ARG_INT, &seed, "For the gaps", "N" },
	{ "server", 0, 0, G_OPTION_ARG_NONE, &waits_for_client, "Begin at the first connection" },
	{ "score", 0, 0, G_OPTION_ARG_FILENAME, &scored_path,
	  "Write this binary's `exact` counts for block_overlap, and its walks' `edges` for "
	  "make_counts. Its addresses must start at 0",
	  "FILE" },
	{ "no-thread-pointer", 0, 0, G_OPTION_ARG_NONE, &lacks_thread_pointer,
	  "Walk as before a program's first context switch" },
	{ "signature-mask", 0, 0, G_OPTION_ARG_INT64, &signature_mask, "Of the emulated CPU", "N" },
	{ "zero-block-id", 0, 0, G_OPTION_ARG_INT64, &zero_block_id, "Likewise", "N" },
	{ "scalable-bytes", 0, 0, G_OPTION_ARG_INT, &scalable_bytes, "Likewise", "N" },
	{ 0 },
};

/* What the machine held after one instruction. */
struct snapshot {
	__u64 bits[GENERAL_REGISTERS];
	__u8 unknown[GENERAL_REGISTERS];
	__u64 ip;
	__u32 flags;
	__u32 unknown_flags;
	struct walk_branch branch; /* zeros if it took none */
};

/* A walk that the program has yet to catch up with. */
struct forecast {
	GArray *snapshots;
	guint next;
};

/* Of an instruction in the scored binary. */
struct tally {
	guint64 runs;
	guint64 calls;
};

static struct {
	struct machine machine;
	struct logged_state last;
	__u32 last_word;
	__u64 thread_pointer;
	bool are_mappings_stale;
	GRand *dice;
	GArray *forecasts;
	__u64 start_ns[2]; /* of the time of day, then of the monotonic clock */
	guint64 instructions, next_walk;
	guint64 ends[WALK_ENDS], walks, branches, wrong;
	struct region scored; /* all its mappings */
	struct tally *tallies;
	FILE *edges;
} c;

static __u64 time_at(guint64 instruction, bool is_monotonic)
{
	return c.start_ns[is_monotonic] + instruction;
}

INLINE __u64 platform_clock_ns(bool is_monotonic)
{
	return time_at(c.instructions + c.machine.walk.steps, is_monotonic);
}

static void find_scored_binary(void)
{
	g_autofree char *maps = NULL;

	g_file_get_contents("/proc/self/maps", &maps, NULL, NULL);
	for (char *rest = maps, *line, *field; (line = strsep(&rest, "\n"));) {
		if (!g_str_has_suffix(line, scored_path))
			continue;

		__u64 start = strtoull(line, &field, 16);

		c.scored.start = c.scored.start ?: start;
		c.scored.size = strtoull(field + 1, NULL, 16) - c.scored.start;
	}
	if (c.scored.size)
		c.tallies = g_new0(struct tally, c.scored.size / INSTRUCTION_BYTES);
}

/* The program's memory is the emulator's, at the same addresses. Its code is just data there. */
static void read_mappings(void)
{
	native_attach(getpid());
	native_target.pid = 0;
	array_for_each(struct region, region, native_target.regions) {
		if (region->flags == REGION_READABLE)
			region->flags = REGION_CODE;
	}
	c.are_mappings_stale = false;
}

static bool is_scored(__u64 address)
{
	return address - c.scored.start < c.scored.size;
}

static void print_place(__u64 address)
{
	if (is_scored(address))
		fprintf(c.edges, "%llx ", address - c.scored.start);
	else
		fputs(address ? "outside " : "none ", c.edges);
}

/* What the BPF program would count, as the recorder would store it. */
static void print_edges(const struct walk *walk, __u32 weight)
{
	__u32 half = c.walks % 2;

	for (__u32 i = !was_cut_short(walk); weight && i <= walk->branch_count; i++) {
		__u64 from = i ? walk->branches[i - 1].from : 0;
		__u64 to = i ? walk->branches[i - 1].to : walk->start;
		__u64 next = i < walk->branch_count ? walk->branches[i].from
			     : was_cut_short(walk)  ? walk->end
						    : 0;

		if (!is_scored(from) && !is_scored(to))
			continue;
		print_place(from);
		print_place(to);
		print_place(is_scored(to) ? next : 0);
		fprintf(c.edges, "%u %u\n", weight * !half, weight * half);
	}
}

static void take_snapshot(GArray *snapshots, __u32 earlier_branches)
{
	const struct machine *m = &c.machine;
	struct snapshot snapshot = { .ip = m->bits[LANE_IP],
				     .flags = m->flags,
				     .unknown_flags = m->unknown_flags };

	memcpy(snapshot.bits, m->bits, sizeof(snapshot.bits));
	memcpy(snapshot.unknown, m->unknown, sizeof(snapshot.unknown));
	if (m->walk.branch_count != earlier_branches)
		snapshot.branch = m->walk.branches[earlier_branches];
	g_array_append_val(snapshots, snapshot);
}

static void walk(const struct logged_state *state)
{
	struct walk_limits limits = lookahead_limits((struct walk_limits){ 0 });
	struct forecast forecast = { array_create(struct snapshot) };
	struct machine *m = &c.machine;
	int end = WALK_GOES_ON;

	if (c.are_mappings_stale)
		read_mappings();
	memcpy(m->bits, state->general, sizeof(state->general));
	m->bits[LANE_IP] = state->ip;
	m->bits[LANE_THREAD_POINTER] = lacks_thread_pointer ? 0 : c.thread_pointer;
	walk_begin(m, state->pstate, limits.depth, false);
	m->answers_clock_calls = true;
	while (!end) {
		__u32 earlier_branches = m->walk.branch_count;

		end = walk_step(m);
		if (!end || end == WALK_FULL_DEPTH)
			take_snapshot(forecast.snapshots, earlier_branches);
		if (!end && m->walk.steps >= limits.steps)
			end = WALK_STEP_LIMIT;
	}
	walk_finish(m, end);
	c.walks++;
	c.ends[end]++;
	g_array_append_val(c.forecasts, forecast);
	if (c.edges)
		print_edges(&m->walk, walk_weight(m, limits.depth, true, g_rand_int(c.dice)));
}

/* NULL if the program, which has just run its last instruction, is as the snapshot says. */
static const char *find_difference(const struct snapshot *snapshot,
				   const struct logged_state *state)
{
	if (state->ip != snapshot->ip)
		return "next address";
	if (snapshot->branch.from
		    ? snapshot->branch.from != c.last.ip || snapshot->branch.to != state->ip
		    : state->ip != c.last.ip + INSTRUCTION_BYTES)
		return "branch record";
	if ((state->pstate >> NZCV_SHIFT ^ snapshot->flags) & FLAGS_ALL & ~snapshot->unknown_flags)
		return "flags";
	if (!memcmp(snapshot->bits, state->general, sizeof(snapshot->bits)))
		return NULL;
	for (int reg = 0; reg < GENERAL_REGISTERS; reg++) {
		if (!value_matches((struct value){ snapshot->bits[reg], snapshot->unknown[reg] },
				   state->general[reg]))
			return "register";
	}
	return NULL;
}

/* Returns whether the forecast has more to say. */
static bool follow(struct forecast *forecast, const struct logged_state *state)
{
	if (forecast->next == forecast->snapshots->len)
		return false;

	const struct snapshot *snapshot =
		&g_array_index(forecast->snapshots, struct snapshot, forecast->next++);
	const char *difference = find_difference(snapshot, state);

	if (difference && c.wrong++ < MOST_REPORTS)
		fprintf(stderr, "wrong: %s after %08x, at %#llx\n", difference, c.last_word,
			c.last.ip);
	c.branches += !difference && snapshot->branch.from;
	return !difference;
}

static void after_system_call(const __u64 *before)
{
	__u64 number = before[LANE_X8];
	bool gives_ns = number == CALL_CLOCK_GETTIME && (int)before[0] <= CLOCK_MONOTONIC &&
			(int)before[0] >= CLOCK_REALTIME;

	if (gives_ns || (number == CALL_GETTIMEOFDAY && before[0])) {
		__u64 *time = (__u64 *)before[gives_ns];
		__u64 ns = time_at(c.instructions, gives_ns && (int)before[0] == CLOCK_MONOTONIC);

		time[0] = ns / NS_PER_SECOND;
		time[1] = ns % NS_PER_SECOND / (gives_ns ? 1 : NS_PER_US);
	}
	if (number == CALL_ACCEPT || number == CALL_ACCEPT4)
		waits_for_client = false;
	if (number >= FIRST_MAPPING_CALL && number <= LAST_MAPPING_CALL)
		c.are_mappings_stale = true;
}

/* The loader has mapped every library by the time that it sets the thread pointer. */
static void after_new_thread_pointer(__u64 thread_pointer)
{
	c.thread_pointer = thread_pointer;
	if (scored_path && !c.tallies)
		find_scored_binary();
}

static void write_exact_counts(void)
{
	FILE *file = fopen("exact", "we");

	for (size_t i = 0; file && i < c.scored.size / INSTRUCTION_BYTES; i++) {
		if (c.tallies[i].runs)
			fprintf(file, "%zx %lu %lu\n", i * INSTRUCTION_BYTES, c.tallies[i].runs,
				c.tallies[i].calls);
	}
	if (!file || fclose(file) || fclose(c.edges))
		g_error("cannot write the counts");
}

static void finish(void)
{
	double walks = (double)MAX(c.walks, 1);

	fprintf(stderr,
		"%lu branches, %lu wrong walks, mean depth %.1f, %lu walks in %lu instructions\n",
		c.branches, c.wrong, (double)c.branches / walks, c.walks, c.instructions);
	for (int end = WALK_FULL_DEPTH; end < WALK_ENDS; end++) {
		if (c.ends[end])
			fprintf(stderr, "  %5.1f%% %s\n", 100 * (double)c.ends[end] / walks,
				walk_end_name(end));
	}
	if (c.edges)
		write_exact_counts();
	if (c.wrong)
		_exit(1);
}

static void set_up(void)
{
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	g_autofree char *line = g_strconcat("check_walks ", g_getenv("CHECK_WALKS"), NULL);
	g_auto(GStrv) words = NULL;
	g_autoptr(GError) error = NULL;

	g_option_context_add_main_entries(context, options, NULL);
	if (!g_shell_parse_argv(line, NULL, &words, &error) ||
	    !g_option_context_parse_strv(context, &words, &error))
		g_error("$CHECK_WALKS: %s", error->message);
	native_target_init();
	c.dice = g_rand_new_with_seed(seed);
	c.forecasts = array_create(struct forecast);
	c.are_mappings_stale = true;
	c.start_ns[false] = clock_ns(CLOCK_REALTIME);
	c.start_ns[true] = clock_ns(CLOCK_MONOTONIC);
	c.machine.traits = (struct a64_traits){ signature_mask, zero_block_id };
	c.machine.scalable_bytes = scalable_bytes;
	if (scored_path && !(c.edges = fopen("edges", "we")))
		g_error("cannot write the edges");
}

static void count_exactly(__u64 address)
{
	struct tally *tally = &c.tallies[(address - c.scored.start) / INSTRUCTION_BYTES];

	tally->runs++;
	tally->calls += matches(c.last_word, 0xfc000000, 0x94000000) ||
			matches(c.last_word, 0xfee00000, 0xd6200000);
}

void on_instruction(const struct logged_state *state)
{
	__u32 word = *(const __u32 *)state->ip;

	if (!c.dice)
		set_up();
	if (c.last_word == SVC)
		after_system_call(c.last.general);
	if (matches(c.last_word, ~REGISTER_31, SYSTEM_TPIDR & ~SYSTEM_READS))
		after_new_thread_pointer(c.last.general[rd(c.last_word)]);
	for (guint i = c.forecasts->len; i--;) {
		struct forecast *forecast = &g_array_index(c.forecasts, struct forecast, i);

		if (!follow(forecast, state)) {
			g_array_unref(forecast->snapshots);
			g_array_remove_index_fast(c.forecasts, i);
		}
	}
	if (!waits_for_client && is_scored(state->ip))
		count_exactly(state->ip);
	if (!waits_for_client && !c.next_walk--) {
		walk(state);
		c.next_walk = g_rand_int_range(c.dice, 0, 2 * gap);
	}
	if (word == SVC && state->general[LANE_X8] == CALL_EXIT_GROUP)
		finish();
	c.instructions++;
	c.last = *state;
	c.last_word = word;
}
