#include "optimize/optimize.h"

#include <signal.h>
#include <string.h>

#include "base/json.h"
#include "base/shell.h"
#include "diff/match.h"
#include "optimize/outdate.h"
#include "optimize/shelf.h"
#include "process/relay.h"
#include "toolchain/outcome.h"
#include "toolchain/wrapper.h"

/* Of the hottest binary's samples. A tool that the training hardly ran would only bring warnings.
 */
#define NEGLIGIBLE_ONE_IN 200

struct job {
	const struct optimize_options *options;
	const struct listener *listener;
	struct trainer *trainer;
	struct shelf *shelf;
	struct ledger *plain;
	struct export_request request; /* for the binaries that were both built and recorded */

	struct training_result training;
	struct outcome outcome; /* of the last build */
	enum which_build timed; /* the last that had a turn */
	bool is_rebuilt;
	json_t *result;
};

static bool run_build(struct job *job, struct supply *supply, struct ledger *ledger, GError **error)
{
	const char *directory = job->options->training.directory;
	char *const words[] = { "/bin/sh", "-c", "--", (char *)job->options->build, NULL };
	const struct wrapping wrapping = { words, supply, true, job->listener,
					   supply && job->options->adds_lto };

	outdate_noted(directory);
	if (!wrapper_run(&wrapping, ledger, error) || !outdate_note(directory, ledger, error))
		return false;

	g_autofree char *how = ledger->wait_status ? outcome_describe_failure(ledger) : NULL;

	return !how || fail_with(error, "the build %s.", how);
}

static bool build_plain(struct job *job, GError **error)
{
	job->plain = ledger_create();
	if (!outdate_prepare(job->options->training.directory, error) ||
	    !run_build(job, NULL, job->plain, error))
		return false;
	if (outdate_strays(job->plain)) {
		tell_info(job->listener,
			  "some objects were left from an earlier build, so it is run again.");
		ledger_destroy(job->plain);
		job->plain = ledger_create();
		if (!run_build(job, NULL, job->plain, error))
			return false;
	}
	return outcome_judge(job->plain, NULL, job->listener, &job->outcome, error) &&
	       outcome_check_optimized(job->plain, error);
}

/* By build id. The training command may have run a copy that was installed. */
static GHashTable *index_linked(const struct ledger *ledger)
{
	GHashTable *paths = string_map_create(NULL);

	ptr_array_for_each(char, path, ledger->linked) {
		auto_ptr(binary) binary = binary_open_quietly(path);

		if (binary)
			g_hash_table_insert(paths, g_strdup(binary->build_id), path);
	}
	return paths;
}

static bool find_trained(struct job *job, GError **error)
{
	struct input_options *options = &job->request.input;
	g_autoptr(GHashTable) linked = index_linked(job->plain);
	auto_ptr(input) input = NULL;

	if (!input_open(options, options->names, NULL, &input, error))
		return false;
	ptr_array_for_each(const struct counts, counts, input->sums) {
		auto_ptr(binary) ran = binary_open_quietly(counts->path);
		bool is_new = ran && !strcmp(ran->build_id, counts->build_id) &&
			      ledger_finds_new(job->plain, counts->path);
		const char *original = g_hash_table_lookup(linked, counts->build_id);

		if (is_new && !shelf_add(job->shelf, counts->path, error))
			return false;
		if ((original || is_new) &&
		    (double)counts_samples(counts) > job->training.samples / NEGLIGIBLE_ONE_IN)
			g_ptr_array_insert(options->binaries, counts->is_program ? 0 : -1,
					   g_strdup(original ?: counts->path));
	}
	return options->binaries->len ||
	       fail_with(error,
			 "the training command ran nothing that the build made. Give --train "
			 "the program's path in the build's tree, as in ./app.");
}

static bool record(struct job *job, GError **error)
{
	if (!trainer_run(job->trainer, &job->training, error))
		return false;
	if (!job->training.is_enough)
		tell_warning(
			job->listener,
			"the time for training has passed with too few samples, so the gain "
			"may fall short. Run this again to add more, or raise --max-training.");
	return find_trained(job, error);
}

/* Nothing in the build's tree changes until the profile is made and the plain files are safe. */
static bool rebuild(struct job *job, GError **error)
{
	auto_ptr(supply) supply = NULL;

	if (!supply_open(&job->request, NULL, job->listener, &supply, error))
		return false;
	ptr_array_for_each(const char, path, job->plain->linked) {
		if (!shelf_add(job->shelf, path, error))
			return false;
	}

	auto_ptr(ledger) ledger = ledger_create();

	/* A failure now is not for the lack of one. */
	ledger->ran_compiler = true;
	if (!run_build(job, supply, ledger, error) ||
	    !outcome_judge(ledger, supply, job->listener, &job->outcome, error))
		return false;
	if (job->outcome.coverage < FUNCTIONS_OF_SAME_PROGRAM)
		return fail_with(error, "most of the hot code was not compiled again. Let --build "
					"clean first, as in 'make clean && make'.");
	job->is_rebuilt = true;
	return true;
}

static bool show_build(void *context, unsigned int command, GError **error)
{
	struct job *job = context;

	/* Unless told to take turns at once, the plain build has had a whole run by now. */
	if (command == BUILD_OPTIMIZED && !job->options->bench.turns &&
	    !shelf_check_used(job->shelf, error))
		return false;
	if (!shelf_show(job->shelf, command, error))
		return false;
	job->timed = command;
	return true;
}

static void show_round(void *context, const char *line)
{
	tell_progress(((const struct job *)context)->listener, "%s", line);
}

static bool time_both(struct job *job, GError **error)
{
	const struct optimize_options *options = job->options;
	const char *command = options->time ?: options->training.command;
	const struct bench_plan plan = {
		.commands = (const char *[]){ command, command, NULL },
		.names = (const char *[]){ "the plain build", "the optimized build" },
		.options = options->bench,
		.prepare = show_build,
		.show_progress = show_round,
		.context = job,
	};
	g_autoptr(GError) cause = NULL;
	PROGRESS_SCOPE(job->listener);

	if (bench_run(&plan, job->listener, &job->result, &cause))
		return shelf_show(job->shelf, BUILD_OPTIMIZED, error) &&
		       shelf_check_used(job->shelf, error);
	/* A program that fails only when optimized must not be left behind. */
	if (bench_signal_of(cause))
		raise(bench_signal_of(cause));
	else
		job->is_rebuilt = job->timed != BUILD_OPTIMIZED;
	job->is_rebuilt &= shelf_show(job->shelf, BUILD_OPTIMIZED, NULL);
	return fail_from(error, &cause);
}

enum {
	STEP_BUILD,
	STEP_RECORD,
	STEP_REBUILD,
	STEP_TIME,
	STEPS,
};

static const struct {
	const char *name;
	bool (*run)(struct job *job, GError **error);
} steps[STEPS] = {
	{ "building", build_plain },
	{ "recording", record },
	{ "rebuilding with the profile", rebuild },
	{ "timing", time_both },
};

static void leave_working_build(struct job *job, unsigned int step, GError **error)
{
	g_autofree char *directory = shell_word(job->options->training.directory);
	g_autoptr(GError) cause = NULL;

	if (step == STEP_BUILD)
		return;
	if (step == STEP_RECORD)
		error_add_line(error, "The plain build is in place.");
	else if (job->is_rebuilt || shelf_restore(job->shelf, &cause))
		error_add_line(error, "The %s in place, and the counts are in %s.",
			       job->is_rebuilt ? "optimized build is"
					       : "plain programs and libraries are",
			       directory);
	else
		error_add_line(error, "The plain build could not be put back: %s", cause->message);
}

static bool run_steps(struct job *job, GError **error)
{
	for (unsigned int i = 0; i < STEPS; i++) {
		tell_info(job->listener, "step %u of %u: %s", i + 1, STEPS, steps[i].name);
		if (steps[i].run(job, error) && !relay_caught())
			continue;
		if (relay_caught()) {
			g_clear_error(error);
			error_set(error, FAILURE_OTHER, "it was interrupted.");
		}
		error_change(error, FAILURE_OTHER);
		error_prefix(error, "step %u of %u, %s, stopped: ", i + 1, STEPS, steps[i].name);
		leave_working_build(job, i, error);
		return false;
	}
	return true;
}

static void describe(const struct job *job)
{
	const struct optimize_options *options = job->options;
	const struct json_member members[] = {
		{ "timed_on_training_load",
		  json_boolean(!options->time ||
			       !strcmp(options->time, options->training.command)) },
		{ "lto", json_boolean(options->adds_lto) },
		{ "enough", json_boolean(job->training.is_enough) },
		{ "samples", json_count((uint64_t)job->training.samples) },
		{ "units", json_count(job->outcome.units) },
		{ "covered_percent", json_figure(100 * job->outcome.coverage) },
		{ "directory", json_text(options->training.directory) },
		{ 0 },
	};

	json_object_update_new(job->result, json_object_of(members));
}

static bool check_builds_nothing(const char *option, const char *command, GError **error)
{
	return !g_regex_match_simple("(^|[\\s;&|(])(cargo (r|run|bench|test)|go (run|test))(\\s|$)",
				     command, G_REGEX_RAW, 0) ||
	       fail_as(error, FAILURE_USAGE,
		       "%s would build the program anew, without our flags. Run it by its path "
		       "instead, as in target/release/app.",
		       option);
}

bool optimize_run(const struct optimize_options *options, const struct listener *listener,
		  json_t **result, GError **error)
{
	auto_ptr(trainer) trainer = NULL;

	if (!check_builds_nothing("--train", options->training.command, error) ||
	    !check_builds_nothing("--time", options->time ?: "", error) ||
	    !trainer_create(&options->training, &trainer, error))
		return false;

	auto_ptr(relay) relay = relay_create(0);
	auto_ptr(shelf) shelf = shelf_create(options->training.directory);
	struct job job = { options, listener, trainer, shelf };

	export_request_init(&job.request);
	g_ptr_array_add(job.request.input.names, g_strdup(options->training.directory));

	bool ok = run_steps(&job, error);

	if (ok) {
		describe(&job);
		*result = json_incref(job.result);
	}
	json_decref(job.result);
	ledger_destroy(job.plain);
	export_request_deinit(&job.request);
	return ok;
}

GString *optimize_as_text(const json_t *result)
{
	GString *text = bench_as_text(result);
	g_autofree char *directory = shell_word(text_at(result, "directory"));

	if (number_at(result, "saved_percent") + number_at(result, "interval_percent") < 0)
		g_string_append(text, "The profile has made the program slower. Train on a load "
				      "that is more like the timed one, or build without it.\n");
	if (is_true_at(result, "timed_on_training_load"))
		g_string_append(text, "It was timed on the training load, which flatters the gain. "
				      "Give --time another load.\n");
	g_string_append_printf(text,
			       "The optimized build is in place. To make it again, run your build "
			       "under: spgo-bpf build %s--profile %s --\n",
			       is_true_at(result, "lto") ? "--lto " : "", directory);
	return text;
}
