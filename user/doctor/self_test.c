#include "doctor/self_test.h"

#include <inttypes.h>
#include <link.h>
#include <math.h>
#include <signal.h>

#include "arch/known_loop.h"
#include "base/clock.h"
#include "base/json.h"
#include "base/temporary.h"
#include "binary/binary.h"
#include "counts/weigh.h"
#include "doctor/steps.h"
#include "record/sample/pmu.h"
#include "store/parts.h"
#include "store/statuses.h"

#define FREQUENCY_HZ "1000"
#define MIN_SAMPLES 300
/* A sound source may be off by this much. Chance adds to it, rarely by this many deviations. */
#define BIAS_PERCENT 3
#define DEVIATIONS 5
/* Chance plays no part in what cannot happen. A doubled entry in each stack would give about 1%. */
#define IMPOSSIBLE_PERCENT 0.2

/* Sums over both copies of the loop. */
struct tally {
	double all;
	double in_copy[KNOWN_LOOP_COPIES];
	double taken[KNOWN_BRANCHES];
	double runs_over_skipped;
	double runs_over_repeat;
	double runs;
	double impossible_runs;
};

struct comparison {
	struct diagnosis *diagnosis;
	uint64_t samples;
	json_t *shares;
	double largest_error;
};

static int take_load_bias(struct dl_phdr_info *program, size_t size, void *bias)
{
	*(uint64_t *)bias = program->dlpi_addr;
	return 1;
}

/* Where a file offset of this program is in this process; 0 for what is no address. */
static uint64_t locate(const struct binary *self, uint64_t bias, uint64_t file_offset)
{
	uint64_t elf_vaddr;

	return segments_find_vaddr(self->segments, file_offset, &elf_vaddr) ? bias + elf_vaddr : 0;
}

static bool run_covers(struct edge edge, uint64_t address)
{
	return edge.to && edge.to <= address && address <= edge.next;
}

/* A call and a return are always taken. */
static bool is_impossible(struct edge edge, const struct known_loop *loop)
{
	uint64_t call = loop->branches[KNOWN_CALL].from, ret = loop->branches[KNOWN_RETURN].from;

	return (edge.to <= call && call < edge.next) || (edge.to <= ret && ret < edge.next);
}

static void tally_edge(struct tally *tally, struct edge edge, double count, bool is_address)
{
	uint64_t origin = is_address ? edge.to : edge.from;

	tally->all += origin ? count : 0;
	for (int copy = 0; copy < KNOWN_LOOP_COPIES; copy++) {
		const struct known_loop *loop = &known_loops[copy];

		if (origin >= loop->start && origin < loop->end)
			tally->in_copy[copy] += count;
		for (int branch = 0; branch < KNOWN_BRANCHES; branch++) {
			if (edge.from == loop->branches[branch].from &&
			    edge.to == loop->branches[branch].to)
				tally->taken[branch] += count;
		}
		if (run_covers(edge, loop->skipped))
			tally->runs_over_skipped += count;
		if (run_covers(edge, loop->branches[KNOWN_REPEAT].from))
			tally->runs_over_repeat += count;
		if (edge.next && edge.to >= loop->start && edge.to < loop->end) {
			tally->runs += count;
			tally->impossible_runs += is_impossible(edge, loop) ? count : 0;
		}
	}
}

static struct tally tally_edges(const struct binary *self, const struct weighted_edges *weighed)
{
	struct tally tally = { 0 };
	uint64_t bias = 0;

	dl_iterate_phdr(take_load_bias, &bias);
	array_for_each(const struct weighted_edge, item, weighed->edges) {
		struct edge edge = { locate(self, bias, item->edge.from),
				     locate(self, bias, item->edge.to),
				     locate(self, bias, item->edge.next) };

		tally_edge(&tally, edge, (double)item->count, weighed->addresses_only);
	}
	return tally;
}

static json_t *hundredths(double percent)
{
	return json_real(round(percent * 100) / 100);
}

static void compare_within(struct comparison *comparison, const char *key, const char *what,
			   double part, double whole, double known, double tolerance)
{
	double found = whole ? 100 * part / whole : 0;
	const struct json_member members[] = {
		{ "percent", hundredths(found) },
		{ "expected_percent", hundredths(known) },
		{ "tolerance_percent", hundredths(tolerance) },
		{ 0 },
	};

	json_object_set_new(comparison->shares, key, json_object_of(members));
	comparison->largest_error = fmax(comparison->largest_error, fabs(found - known));
	diagnosis_add(comparison->diagnosis, "self-test",
		      fabs(found - known) <= tolerance ? FINDING_OK : FINDING_ERROR,
		      "%s: %.1f%%, and should be %.0f%% to within %.1f.", what, found, known,
		      tolerance);
}

/* The branches of one sample are not independent, so each sample counts as only one trial. */
static void compare(struct comparison *comparison, const char *key, const char *what, double part,
		    double whole, double known)
{
	double deviation = sqrt(known * (100 - known) / (double)comparison->samples);

	compare_within(comparison, key, what, part, whole, known,
		       BIAS_PERCENT + DEVIATIONS * deviation);
}

static void compare_all(struct comparison *comparison, const struct binary *self,
			const struct weighted_edges *weighed)
{
	struct tally tally = tally_edges(self, weighed);
	double in_loop = tally.in_copy[0] + tally.in_copy[1], real = 0;
	double iterations = tally.taken[KNOWN_REPEAT];

	compare(comparison, "in_loop", "Counts in the loop", in_loop, tally.all, 100);
	compare(comparison, "busier_copy", "Counts in its busier copy", tally.in_copy[0], in_loop,
		KNOWN_FIRST_COPY_PERCENT);
	if (weighed->addresses_only)
		return;
	for (int branch = 0; branch < KNOWN_BRANCHES; branch++)
		real += tally.taken[branch];
	compare(comparison, "real_branches", "Branches that the loop really has", real, in_loop,
		100);
	compare_within(comparison, "impossible_runs", "Runs that the loop cannot make",
		       tally.impossible_runs, tally.runs, 0, IMPOSSIBLE_PERCENT);
	compare(comparison, "likely_branch", "Iterations that take the likely branch",
		tally.taken[KNOWN_SKIP], iterations, KNOWN_SKIP_PERCENT);
	compare(comparison, "unlikely_block", "Iterations that run the unlikely block",
		tally.runs_over_skipped, tally.runs_over_repeat, 100 - KNOWN_SKIP_PERCENT);
	compare(comparison, "calls", "Iterations that call", tally.taken[KNOWN_CALL], iterations,
		KNOWN_CALL_PERCENT);
	compare(comparison, "returns", "Iterations that return", tally.taken[KNOWN_RETURN],
		iterations, KNOWN_CALL_PERCENT);
}

/* Takes the comparison's shares. */
static void add_facts(const struct comparison *comparison, const json_t *status)
{
	struct diagnosis *diagnosis = comparison->diagnosis;
	double samples = number_at(status, "samples");
	double seconds = number_at(status, "sampling_cpu_seconds") -
			 number_at(status, "outsider_cpu_seconds") -
			 number_at(status, "switch_cpu_seconds");
	const struct json_member exactness[] = {
		{ "passed", json_boolean(diagnosis_status(diagnosis) != FINDING_ERROR) },
		{ "samples", json_count(comparison->samples) },
		{ "largest_error_percent", json_object_size(comparison->shares)
						   ? hundredths(comparison->largest_error)
						   : json_null() },
		{ "shares", comparison->shares },
		{ "lost", json_incref(json_object_get(status, "lost")) ?: json_null() },
		{ 0 },
	};

	json_object_set_new(diagnosis->facts, "exactness", json_object_of(exactness));
	if (samples > 0 && seconds > 0)
		json_object_set_new(json_object_get(diagnosis->facts, "cost"), "sample_ns",
				    json_count((uint64_t)(seconds * NS_PER_SECOND / samples)));
}

static void judge(struct comparison *comparison, const struct binary *self,
		  const struct store *store)
{
	struct diagnosis *diagnosis = comparison->diagnosis;
	auto_ptr(counts) counts = NULL;
	/* Having no counts at all is the extreme of having too few. */
	uint64_t samples = comparison->samples =
		store_sum(store, self->build_id, &counts, NULL) ? counts_samples(counts) : 0;

	if (samples < MIN_SAMPLES) {
		finding_fix_by_command(
			diagnosis_add(diagnosis, "self-test", FINDING_ERROR,
				      "The loop got %" PRIu64 " samples, but a verdict takes %d.",
				      samples, MIN_SAMPLES),
			"Record for longer; if that gives none, the source does not fire here",
			"%sspgo-bpf doctor --self-test --duration 60", steps_sudo());
		return;
	}

	auto_ptr(weighted_edges) weighed = counts_weigh(counts, WEIGH_BOTH_HALVES, NULL);
	enum source source = ((const struct stratum *)counts->strata->pdata[0])->source;

	diagnosis_add(diagnosis, "self-test", FINDING_OK,
		      "The source %s took %" PRIu64 " samples of a loop with known counts.",
		      source_name(source), samples);
	compare_all(comparison, self, weighed);
	if (diagnosis_status(diagnosis) != FINDING_ERROR) {
		diagnosis_add(diagnosis, "self-test", FINDING_OK, "The source %s counts correctly.",
			      source_name(source));
		return;
	}
	finding_fix_by_command(
		diagnosis_add(diagnosis, "self-test", FINDING_ERROR,
			      "The source %s miscounts on this machine.", source_name(source)),
		"Report this output as a bug, and try another source",
		"%sspgo-bpf doctor --self-test --source %s", steps_sudo(),
		source_name(source == SOURCE_LOOKAHEAD ? SOURCE_IP : SOURCE_LOOKAHEAD));
}

static void examine(struct diagnosis *diagnosis, const struct binary *self, const char *directory)
{
	auto_ptr(store) store = store_create(directory, NULL);
	json_auto_t *status = statuses_read_latest(store);
	struct comparison comparison = { diagnosis, .shares = json_object() };

	judge(&comparison, self, store);
	add_facts(&comparison, status);
}

/* False after adding a finding. */
static bool record(struct diagnosis *diagnosis, const char *program, const char *directory,
		   uint64_t duration_ns)
{
	g_autofree char *user = g_strdup_printf("%u", geteuid());
	g_autofree char *duration = g_strdup_printf("%" PRIu64, duration_ns);
	/* By name, so that no other source can take over and pass in its place. */
	const char *name = text_at(diagnosis->facts, "source");
	const char *command[] = { program,   "record", "--quiet",    "--source",
				  name,	     "-F",     FREQUENCY_HZ, "--format",
				  "counts",  "--user", user,	     "-o",
				  directory, "--",     program,	     SELF_TEST_COMMAND,
				  duration,  NULL };
	g_autofree char *said = NULL;
	g_autoptr(GError) error = NULL;
	int status;

	if (g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL,
			 &said, &status, &error) &&
	    g_spawn_check_wait_status(status, &error))
		return true;
	diagnosis_add(diagnosis, "self-test", FINDING_ERROR, "The recording failed: %s",
		      said && *said ? g_strdelimit(g_strchomp(said), "\n", ' ') : error->message);
	return false;
}

static void outlive_signal(int number)
{
}

void self_test_run(struct diagnosis *diagnosis, uint64_t duration_ns)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *program = g_file_read_link("/proc/self/exe", &error);
	auto_ptr(binary) self = program ? binary_open_quietly(program) : NULL;
	g_autofree char *directory = self ? g_dir_make_tmp("spgo-bpf-XXXXXX", &error) : NULL;

	if (!directory) {
		diagnosis_add(diagnosis, "self-test", FINDING_ERROR, "It cannot start: %s.",
			      error ? error->message : "spgo-bpf cannot read its own file")
			->remedy = g_strdup("Mount /proc, and set TMPDIR to a writable directory");
		return;
	}
	/* Ctrl-C ends the recording, after which the directory must still go. */
	signal(SIGINT, outlive_signal);
	if (record(diagnosis, program, directory, duration_ns))
		examine(diagnosis, self, directory);
	temporary_remove_tree(directory);
	signal(SIGINT, SIG_DFL);
}

void self_test_loop(uint64_t cpu_time_ns)
{
	uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct pmus pmus;

	pmus_find(&pmus, PMU_DIRECTORY);
	for (size_t i = 0; pmus.count > 1 && i < pmus.count; i++) {
		auto_visit struct visit visit = { 0 };

		if (pmu_visit(&pmus.pmus[i], &visit))
			known_loop_run(cpu_time_ns / pmus.count);
	}
	known_loop_run(cpu_time_ns -
		       MIN(cpu_time_ns, clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns));
}
