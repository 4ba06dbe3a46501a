/* spgo-bpf record: count branches, and keep profiles current. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/json.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/record_options.h"
#include "optimize/trainer.h"
#include "record/recorder.h"
#include "record/service/refresh_job.h"

#define ATTACHED_OVERHEAD_PERCENT 1
#define LAUNCHED_OVERHEAD_PERCENT 10
#define DEFAULT_INTERVAL_NS (60 * NS_PER_SECOND)

static const char usage[] =
	"Usage: spgo-bpf [record] TARGET [OPTION...] [-- COMMAND...]\n"
	"       spgo-bpf [record] [OPTION...] -- COMMAND...\n"
	"       spgo-bpf optimize|build|flags|bench ...           (see spgo-bpf help COMMAND)\n"
	"       spgo-bpf export|merge|report|diff|doctor ...\n"
	"       spgo-bpf create_gcov|create_llvm_prof|llvm-profgen FLAG...\n"
	"\n"
	"Count a program's branches in the kernel, and keep a profile for its compiler current.\n"
	"Threads, children and shared libraries are included. Ctrl-C ends the recording.\n"
	"Beside another target, a COMMAND only sets the duration.\n";

static const char examples[] = "Examples:\n"
			       "  sudo spgo-bpf --pid $(pidof lua) --duration 5m\n"
			       "  sudo spgo-bpf --unit nginx\n"
			       "  sudo spgo-bpf --kernel --duration 1h\n"
			       "  sudo spgo-bpf -- ./lua script.lua\n"
			       "  sudo spgo-bpf --until-enough -- ./lua script.lua\n";

#define FIELD(member) offsetof(struct record_options, member)

static const struct option_row directory_option[] = {
	{ "output", "DIR", "where counts and profiles go (spgo-out); a second run adds", set_text,
	  FIELD(directory), 'o' },
	{ 0 },
};

static const struct option_row other_options[] = {
	{ "label", "KEY=VALUE", "stored with the counts", parse_label, FIELD(service.labels) },
	{ "user", "NAME", "who owns the output and runs COMMAND (whoever ran sudo)", set_text,
	  FIELD(user) },
	{ 0 },
};

static const struct option_row step_option[] = {
	{ OPTION_NO_ADVICE, NULL, "", set_flag },
	{ 0 },
};

static bool take_operand(const char *option, const char *text, void *pids, GError **error)
{
	const char *meant = command_nearest(text);

	if ((*(GArray **)pids)->len)
		return parse_pids(option, text, pids, error);
	if (meant && strcmp(meant, text) != 0)
		return fail_with(error, "there is no command '%s'. Did you mean %s?", text, meant);
	if (meant)
		return fail_with(error, "the command comes first: spgo-bpf %s OPTION...", text);
	return fail_with(error,
			 "'%s' is neither a command of ours nor an option. Put -- before a command "
			 "to run, and --pid before a pid.",
			 text);
}

static bool settle_kernel_source(struct sampling_options *sampling, GError **error)
{
	if (sampling->source == SOURCE_IP)
		return fail_with(error,
				 "--source ip cannot record the kernel: no timer ticks while "
				 "interrupts are off, so that code would pass for cold. Leave "
				 "out --source.");
	if (sampling->source == SOURCE_LOOKAHEAD)
		return fail_with(error, "--source lookahead cannot record the kernel: a walk would "
					"read the kernel's memory, which includes the registers of "
					"devices. Leave out --source.");
	sampling->source = SOURCE_LBR;
	return true;
}

static bool check_user_mode(const struct sampling_options *sampling, GError **error)
{
	return !sampling->names_kernel_mode ||
	       fail_with(error, "the k in -e or -j asks for the kernel's branches. Add --kernel to "
				"record those instead of the programs', or leave the k out.");
}

static bool parse_arguments(struct record_options *options, int argc, char **argv, GError **error)
{
	struct sampling_options *sampling = &options->sampling;
	struct service_options *service = &options->service;
	const struct option_group groups[] = {
		{ "Target", target_option_rows, options },
		{ "Sampling", sampling_option_rows, sampling },
		{ "As a service", service_option_rows, service },
		{ "Output", directory_option, options },
		{ "", export_format_options, &service->export },
		{ "", debug_search_options, &service->debug },
		{ "", other_options, options },
		{ "", quiet_option },
		{ NULL, step_option, &service->gives_no_advice },
		{ 0 },
	};
	const struct command_line line = { "spgo-bpf",
					   usage,
					   examples,
					   groups,
					   take_operand,
					   &options->target.pids,
					   &options->target.command };

	if (!options_parse(&line, argc, argv, error))
		return false;
	options->target.repeats_command = options->until_enough;
	if (!sampling->max_overhead)
		sampling->max_overhead = target_is_attached(&options->target)
						 ? ATTACHED_OVERHEAD_PERCENT
						 : LAUNCHED_OVERHEAD_PERCENT;
	sampling->max_overhead /= 100;
	return (target_options_check(&options->target, error) &&
		(options->target.kernel ? settle_kernel_source(sampling, error)
					: check_user_mode(sampling, error)) &&
		export_options_check(&service->export, error) &&
		sampling_options_check(sampling, error) &&
		format_check_source(service->export.format, sampling->source, error)) ||
	       fail_for_usage(error);
}

int command_record(int argc, char **argv, GError **error)
{
	g_autoptr(GArray) pids = array_create(pid_t);
	g_autoptr(GPtrArray) events = owning_list_create();
	g_autoptr(GPtrArray) include = owning_list_create();
	g_autoptr(GPtrArray) exclude = owning_list_create();
	g_autoptr(GTree) labels = labels_create();
	struct record_options options = {
		.target.pids = pids,
		.sampling = { .events = events, .include = include, .exclude = exclude },
		.service = { .interval_ns = DEFAULT_INTERVAL_NS, .labels = labels },
		.directory = "spgo-out",
	};

	debug_search_init(&options.service.debug);
	notifier_init(&options.service.notifier);

	int status = parse_arguments(&options, argc, argv, error) ? record(&options) : EXIT_SUCCESS;

	debug_search_deinit(&options.service.debug);
	return status;
}

int command_refresh(int argc, char **argv, GError **error)
{
	json_auto_t *job = argc == 2 ? json_loads(argv[1], 0, NULL) : NULL;

	if (!job)
		return fail_as(error, FAILURE_USAGE,
			       "%s is the recorder's own. Use `spgo-bpf export`.", argv[0]);

	json_auto_t *report = refresh_job_run(job);
	g_autoptr(GString) text = json_write(report, JSON_FOR_FILE);

	return fputs(text->str, stdout) < 0 || fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
