/* spgo-bpf doctor: what stands between this machine, binary or profile and a faster build. */
#include <stdlib.h>
#include <string.h>

#include "arch/known_loop.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/quantity.h"
#include "base/shell.h"
#include "cli/commands.h"
#include "cli/json_output.h"
#include "doctor/self_test.h"
#include "doctor/steps.h"
#include "format/pprof_reader.h"
#include "input/build.h"
#include "input/operand.h"

#define SELF_TEST_SECONDS 8

enum {
	OPTION_PROFILE = OPTION_LONG_ONLY,
	OPTION_GCC_VERSION,
	OPTION_DEBUG_FILE,
	OPTION_DEBUG_DIR,
	OPTION_SELF_TEST,
	OPTION_SOURCE,
	OPTION_DURATION,
	OPTION_JSON,
};

struct request {
	struct reading reading; /* its input is the profile, if that is counts */
	const char *binary;
	char *profile;
	unsigned int gcc_version;
	bool self_test;
	enum source source;
	uint64_t duration_ns;
	bool json;
};

static const struct cli_option binary_options[] = {
	{ "profile", OPTION_PROFILE, "FILE", "check that this profile, or these counts, fit it" },
	{ "gcc-version", OPTION_GCC_VERSION, "N",
	  "the GCC that will read the profile (the one that built it)" },
	{ "debug-file", OPTION_DEBUG_FILE, "FILE", "a separate debug file; may be repeated" },
	{ "debug-dir", OPTION_DEBUG_DIR, "DIR",
	  "a directory to search for debug files; may be repeated" },
	{ 0 },
};

static const struct cli_option machine_options[] = {
	{ "source", OPTION_SOURCE, "SOURCE",
	  "try lbr, lookahead or ip (auto: the best that works)" },
	{ "self-test", OPTION_SELF_TEST, NULL, "record a loop with known counts, and compare" },
	{ "duration", OPTION_DURATION, "TIME",
	  "the CPU time of that loop (" G_STRINGIFY(SELF_TEST_SECONDS) " s)" },
	{ 0 },
};

static const struct cli_option output_options[] = {
	{ "json", OPTION_JSON, NULL, "write JSON" },
	{ 0 },
};

static const char usage[] =
	"Usage: spgo-bpf doctor [--self-test] [OPTION...]\n"
	"       spgo-bpf doctor ELF [--profile FILE] [OPTION...]\n"
	"\n"
	"Checks that this machine can record, or that a binary and its profile will give a faster\n"
	"build. Each finding comes with the flag or command that fixes it.\n";

static const char examples[] =
	"Examples:\n"
	"  sudo spgo-bpf doctor                            which source would be used, and why\n"
	"  sudo spgo-bpf doctor --self-test                does it count correctly?\n"
	"  spgo-bpf doctor build/app                       missing flags, and the commands to run\n"
	"  spgo-bpf doctor build/app --profile app.prof    will the compiler use it?\n"
	"\n"
	"Exit status: 0 no errors were found, 1 some were, 2 usage.\n";

static int take_option(void *context, int id, char *value)
{
	struct request *request = context;

	switch (id) {
	case OPTION_PROFILE:
		if (request->profile)
			return log_error(-EINVAL,
					 "doctor checks one --profile at a time. Drop one.");
		request->profile = value;
		return 0;
	case OPTION_GCC_VERSION:
		return parse_gcc_version(value, &request->gcc_version);
	case OPTION_DEBUG_FILE:
		return parse_debug_file(value, request->reading.debug.files);
	case OPTION_DEBUG_DIR:
		return parse_debug_directory(value, request->reading.debug.directories);
	case OPTION_SOURCE:
		return parse_source(value, &request->source);
	case OPTION_DURATION:
		return parse_duration_ns("--duration", value, &request->duration_ns);
	case OPTION_SELF_TEST:
		request->self_test = true;
		return 0;
	default:
		request->json = true;
		return 0;
	}
}

static int take_binary(void *context, char *operand)
{
	struct request *request = context;

	if (request->binary)
		return log_error(-EINVAL,
				 "doctor checks one binary at a time. If %s is a profile, put "
				 "--profile before it.",
				 operand);
	request->binary = operand;
	return 0;
}

static int parse_request(int argc, char **argv, struct request *request)
{
	const struct debug_search *debug = &request->reading.debug;
	const struct option_group groups[] = {
		{ "The machine", machine_options, take_option, request },
		{ "A binary", binary_options, take_option, request },
		{ "Output", output_options, take_option, request },
		{ 0 },
	};
	const struct command_line line = { "spgo-bpf doctor", usage,  examples, groups,
					   take_binary,	      request };
	int outcome = options_parse(&line, argc, argv);

	if (outcome)
		return outcome;
	if (request->binary && (request->self_test || request->source))
		return log_error(-EINVAL, "--self-test and --source check the machine. Run them "
					  "without a binary.");
	if (!request->binary && (request->profile || request->gcc_version || debug->files->len ||
				 debug->directories->len))
		return log_error(-EINVAL,
				 "name the binary to check, as in spgo-bpf doctor build/app "
				 "--profile app.prof");
	if (request->duration_ns && !request->self_test)
		return log_error(-EINVAL,
				 "--duration is for --self-test. Add that, or leave it out.");
	return 0;
}

/* Returns whether it is a file that a compiler could take as it is. */
static bool examine_profile(struct diagnosis *diagnosis, struct subject *subject,
			    struct request *request)
{
	auto_destroy(profile_input) struct profile_input *input = NULL;
	g_autoptr(GPtrArray) sums = NULL;
	GString *heard = overhear_start();
	int error = profile_input_open(request->profile, &input);

	if (!error && input->kind == INPUT_COUNTS)
		error = reading_take_input(&request->reading, input->path)
				?: reading_sum(&request->reading, &sums);

	g_autofree char *said = overhear_end(heard);
	bool is_file = g_file_test(request->profile, G_FILE_TEST_IS_REGULAR);
	bool can_reread = is_file || g_file_test(request->profile, G_FILE_TEST_IS_DIR);

	if (sums)
		subject->counts = check_counts(diagnosis, subject, input->name, sums) && can_reread
					  ? request->profile
					  : NULL;
	else if (subject->reader.kind == COMPILER_GO && is_file)
		check_go_profile(diagnosis, subject, request->profile);
	else if (error)
		diagnosis_add(diagnosis, "profile-format", FINDING_ERROR, "%s", said);
	else if (input->kind == INPUT_BINARY)
		finding_fix_by_recording(diagnosis_add(diagnosis, "profile-format", FINDING_ERROR,
						       "%s is a binary, not a profile.",
						       input->name),
					 subject);
	else
		check_profile(diagnosis, subject, request->profile, input->file);
	return is_file && !sums;
}

/* Like a shell, this looks for a bare name on PATH; but a file of that name comes first. */
static char *find_binary(const char *name)
{
	bool is_path = strchr(name, '/') || g_file_test(name, G_FILE_TEST_EXISTS);

	return (is_path ? NULL : g_find_program_in_path(name)) ?: g_strdup(name);
}

/* Whether it is something that --profile takes. A pipe is left unread. */
static bool is_profile(const char *path)
{
	auto_destroy(profile_input) struct profile_input *input = NULL;
	g_autofree char *counts = g_build_filename(path, "counts", NULL);

	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return g_file_test(counts, G_FILE_TEST_IS_DIR);

	GString *heard = overhear_start();
	int error = profile_input_open(path, &input);

	g_free(overhear_end(heard));
	if (!error)
		return input->kind != INPUT_BINARY;

	g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
	g_autoptr(GBytes) bytes = file ? g_mapped_file_get_bytes(file) : NULL;

	return bytes && g_bytes_get_size(bytes) && pprof_is_likely(bytes);
}

static int open_binary(const char *path, struct binary **binary)
{
	g_autofree char *word = shell_word(path);

	if (is_profile(path))
		return log_error(-ENOEXEC,
				 "%s is a profile or counts, not a binary. Check it against its "
				 "program: spgo-bpf doctor ELF --profile %s",
				 path, word);
	return binary_open(path, binary);
}

static int examine_binary(struct diagnosis *diagnosis, struct request *request)
{
	g_autofree char *path = find_binary(request->binary);
	auto_destroy(binary) struct binary *binary = NULL;
	const struct reading *reading = &request->reading;
	int error = open_binary(path, &binary);

	if (error)
		return error;
	if (!binary->segments->len)
		return log_error(
			-ENOEXEC,
			"%s holds no code; it may be only debug info. Name the program, and "
			"this file with --debug-file.",
			path);
	select_debug_files(&reading->debug, (const char *[]){ request->profile, NULL }, binary);

	auto_destroy(build) struct build *build = build_examine(binary, reading->threads);
	g_autofree char *output = steps_output(request->profile);
	struct subject subject = { binary,	     build, build->compiler, &reading->debug,
				   reading->threads, output };

	if (request->gcc_version)
		subject.reader = (struct compiler){ COMPILER_GCC, request->gcc_version };
	check_binary(diagnosis, &subject);

	bool is_usable = request->profile && examine_profile(diagnosis, &subject, request) &&
			 diagnosis_status(diagnosis) != FINDING_ERROR;

	steps_add(diagnosis, &subject, is_usable ? request->profile : NULL);
	return 0;
}

static void examine_machine(struct diagnosis *diagnosis, const struct request *request)
{
	uint64_t duration_ns = request->duration_ns ?: SELF_TEST_SECONDS * NS_PER_SECOND;

	check_machine(diagnosis, request->source);
	if (request->self_test && diagnosis_status(diagnosis) != FINDING_ERROR) {
		log_progress("recording a loop for %g s", (double)duration_ns / NS_PER_SECOND);
		self_test_run(diagnosis, request->source, duration_ns);
		log_progress_clear();
	}
	if (!request->self_test)
		steps_add_general(diagnosis, request->source);
}

static int run(struct request *request)
{
	auto_destroy(diagnosis) struct diagnosis *diagnosis = diagnosis_create();

	if (!request->binary)
		examine_machine(diagnosis, request);
	else if (examine_binary(diagnosis, request))
		return EXIT_FAILURE;

	json_auto_t *json = diagnosis_to_json(diagnosis);
	g_autoptr(GBytes) text = diagnosis_to_text(diagnosis);
	int error = request->json ? output_json(json) : output_write(NULL, text);

	return error || diagnosis_status(diagnosis) == FINDING_ERROR ? EXIT_FAILURE : EXIT_SUCCESS;
}

int command_doctor(int argc, char **argv)
{
	struct request request = { 0 };

	reading_init(&request.reading);

	int outcome = parse_request(argc, argv, &request);
	int status = outcome ? options_exit_status(outcome) : run(&request);

	reading_deinit(&request.reading);
	return status;
}

int command_loop(int argc, char **argv)
{
	known_loop_run(argc > 1 ? g_ascii_strtoull(argv[1], NULL, 10) : 0);
	return EXIT_SUCCESS;
}
