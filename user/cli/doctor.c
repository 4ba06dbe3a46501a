/* spgo-bpf doctor: what stands between this machine, binary or profile and a faster build. */
#include <stdlib.h>

#include "base/clock.h"
#include "base/json.h"
#include "base/log.h"
#include "base/output_file.h"
#include "base/quantity.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "doctor/self_test.h"
#include "doctor/steps.h"
#include "format/gcc_releases.h"

#define SELF_TEST_SECONDS 8

struct request {
	struct input_options input; /* its operand is the profile */
	const char *binary;
	unsigned int gcc_version;
	bool self_test;
	enum source source;
	uint64_t duration_ns;
	bool json;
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
	"  sudo spgo-bpf doctor --self-test --json         the same, as a report to send us\n"
	"  spgo-bpf doctor build/app                       missing flags, and the commands to run\n"
	"  spgo-bpf doctor build/app --profile app.prof    will the compiler use it?\n"
	"\n"
	"Exit status: 0 no errors were found, 1 some were, 2 usage.\n";

static bool set_profile(const char *option, const char *text, void *names, GError **error)
{
	if ((*(GPtrArray **)names)->len)
		return fail_with(error, "doctor checks one --profile at a time. Drop one.");
	return append_text(option, text, names, error);
}

static bool set_binary(const char *option, const char *text, void *binary, GError **error)
{
	if (*(const char **)binary)
		return fail_with(error,
				 "doctor checks one binary at a time. If %s is a profile, put "
				 "--profile before it.",
				 text);
	return set_text(option, text, binary, error);
}

#define FIELD(member) offsetof(struct request, member)

static const struct option_row machine_options[] = {
	{ "source", "SOURCE", "try lbr, lookahead or ip (auto: the best that works)", parse_source,
	  FIELD(source) },
	{ "self-test", NULL, "record a loop with known counts, and compare", set_flag,
	  FIELD(self_test) },
	{ "duration", "TIME", "the CPU time of that loop (" G_STRINGIFY(SELF_TEST_SECONDS) " s)",
	  parse_duration_ns, FIELD(duration_ns) },
	{ 0 },
};

static const struct option_row binary_options[] = {
	{ "profile", "FILE", "check that this profile, or these counts, fit it", set_profile,
	  FIELD(input.names) },
	{ "gcc-version", "N", "the GCC that will read the profile (the one that built it)",
	  parse_gcc_version, FIELD(gcc_version) },
	{ 0 },
};

static const struct option_row output_options[] = {
	{ "json", NULL, "write JSON", set_flag, FIELD(json) },
	{ 0 },
};

static bool check_request(const struct request *request, GError **error)
{
	const struct input_options *input = &request->input;

	if (request->binary && (request->self_test || request->source))
		return fail_as(
			error, FAILURE_USAGE,
			"--self-test and --source check the machine. Run them without a binary.");
	if (!request->binary && (input->names->len || request->gcc_version ||
				 input->debug.files->len || input->debug.directories->len))
		return fail_as(error, FAILURE_USAGE,
			       "name the binary to check, as in spgo-bpf doctor build/app "
			       "--profile app.prof");
	if (request->duration_ns && !request->self_test)
		return fail_as(error, FAILURE_USAGE,
			       "--duration is for --self-test. Add that, or leave it out.");
	return true;
}

static void examine_machine(struct diagnosis *diagnosis, const struct request *request)
{
	uint64_t duration_ns = request->duration_ns ?: SELF_TEST_SECONDS * NS_PER_SECOND;

	check_machine(diagnosis, request->source, request->self_test);
	if (request->self_test && diagnosis_status(diagnosis) != FINDING_ERROR) {
		log_progress("recording a loop for %g s", (double)duration_ns / NS_PER_SECOND);
		self_test_run(diagnosis, duration_ns);
		log_progress_clear();
	}
	if (!request->self_test)
		steps_add_general(diagnosis, request->source);
}

static int run(const struct request *request, GError **error)
{
	auto_ptr(diagnosis) diagnosis = diagnosis_create();

	if (!request->binary)
		examine_machine(diagnosis, request);
	else if (!examine_binary(diagnosis, request->binary, &request->input, request->gcc_version,
				 &log_listener, error))
		return EXIT_FAILURE;

	json_auto_t *json = diagnosis_to_json(diagnosis);
	g_autoptr(GString) text =
		request->json ? json_write(json, JSON_FOR_OUTPUT) : diagnosis_to_text(diagnosis);

	output_write(NULL, text, error);
	return diagnosis_status(diagnosis) == FINDING_ERROR ? EXIT_FAILURE : EXIT_SUCCESS;
}

int command_doctor(int argc, char **argv, GError **error)
{
	struct request request = { 0 };
	const struct option_group groups[] = {
		{ "The machine", machine_options, &request },
		{ "A binary", binary_options, &request },
		{ "", debug_search_options, &request.input.debug },
		{ "Output", output_options, &request },
		{ 0 },
	};
	const struct command_line line = { "spgo-bpf doctor", usage,	      examples, groups,
					   set_binary,	      &request.binary };

	input_options_init(&request.input);

	int status = options_parse(&line, argc, argv, error) && check_request(&request, error)
			     ? run(&request, error)
			     : EXIT_SUCCESS;

	input_options_deinit(&request.input);
	return status;
}

int command_loop(int argc, char **argv, GError **error)
{
	self_test_loop(argc > 1 ? g_ascii_strtoull(argv[1], NULL, 10) : 0);
	return EXIT_SUCCESS;
}
