#include "doctor/self_test.h"

#include <inttypes.h>
#include <link.h>
#include <math.h>
#include <signal.h>

#include "arch/known_loop.h"
#include "base/temporary.h"
#include "binary/binary.h"
#include "counts/weigh.h"
#include "doctor/steps.h"
#include "store/parts.h"

#define FREQUENCY_HZ "1000"
#define MIN_SAMPLES 300
/* A sound source may be off by this much. Chance adds to it, rarely by this many deviations. */
#define BIAS_PERCENT 3
#define DEVIATIONS 5

/* Sums over both copies of the loop. */
struct tally {
	double all;
	double in_copy[KNOWN_LOOP_COPIES];
	double taken[KNOWN_BRANCHES];
	double runs_over_skipped;
	double runs_over_repeat;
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

/* The branches of one sample are not independent, so each sample counts as only one trial. */
static void compare(struct diagnosis *diagnosis, uint64_t samples, const char *what, double part,
		    double whole, double known)
{
	double found = whole ? 100 * part / whole : 0;
	double tolerance =
		BIAS_PERCENT + DEVIATIONS * sqrt(known * (100 - known) / (double)samples);

	diagnosis_add(diagnosis, "self-test",
		      fabs(found - known) <= tolerance ? FINDING_OK : FINDING_ERROR,
		      "%s: %.1f%%, and should be %.0f%% to within %.1f.", what, found, known,
		      tolerance);
}

static void compare_all(struct diagnosis *diagnosis, const struct binary *self,
			const struct weighted_edges *weighed)
{
	struct tally tally = tally_edges(self, weighed);
	double in_loop = tally.in_copy[0] + tally.in_copy[1], real = 0;
	double iterations = tally.taken[KNOWN_REPEAT];
	uint64_t samples = weighed->samples;

	compare(diagnosis, samples, "Counts in the loop", in_loop, tally.all, 100);
	compare(diagnosis, samples, "Counts in its busier copy", tally.in_copy[0], in_loop,
		KNOWN_FIRST_COPY_PERCENT);
	if (weighed->addresses_only)
		return;
	for (int branch = 0; branch < KNOWN_BRANCHES; branch++)
		real += tally.taken[branch];
	compare(diagnosis, samples, "Branches that the loop really has", real, in_loop, 100);
	compare(diagnosis, samples, "Iterations that take the likely branch",
		tally.taken[KNOWN_SKIP], iterations, KNOWN_SKIP_PERCENT);
	compare(diagnosis, samples, "Iterations that run the unlikely block",
		tally.runs_over_skipped, tally.runs_over_repeat, 100 - KNOWN_SKIP_PERCENT);
	compare(diagnosis, samples, "Iterations that call", tally.taken[KNOWN_CALL], iterations,
		KNOWN_CALL_PERCENT);
	compare(diagnosis, samples, "Iterations that return", tally.taken[KNOWN_RETURN], iterations,
		KNOWN_CALL_PERCENT);
}

static void judge(struct diagnosis *diagnosis, const struct binary *self, const char *directory)
{
	auto_ptr(store) store = store_create(directory, NULL);
	auto_ptr(counts) counts = NULL;
	/* Having no counts at all is the extreme of having too few. */
	uint64_t samples =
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
	compare_all(diagnosis, self, weighed);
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

/* False after adding a finding. */
static bool record(struct diagnosis *diagnosis, const char *program, const char *directory,
		   enum source source, uint64_t duration_ns)
{
	g_autofree char *user = g_strdup_printf("%u", geteuid());
	g_autofree char *duration = g_strdup_printf("%" PRIu64, duration_ns);
	const char *name = source ? source_name(source) : "auto";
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

void self_test_run(struct diagnosis *diagnosis, enum source source, uint64_t duration_ns)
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
	if (record(diagnosis, program, directory, source, duration_ns))
		judge(diagnosis, self, directory);
	temporary_remove_tree(directory);
	signal(SIGINT, SIG_DFL);
}
