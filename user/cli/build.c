/* spgo-bpf build and spgo-bpf flags: a compiler's flags, given to a build or printed. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "base/log.h"
#include "base/shell.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "export/recipe.h"
#include "process/relay.h"
#include "toolchain/driver.h"
#include "toolchain/flags.h"
#include "toolchain/outcome.h"
#include "toolchain/wrapper.h"

#define auto_request __attribute__((cleanup(export_request_deinit))) struct export_request

/* For a list of struct option_group. */
#define PROFILE_GROUPS(request)                                                                    \
	{ "Profile", profile_option, &(request)->input.names },                                    \
		{ "", input_program_options, &(request)->input },                                  \
		{ "", export_release_options, request }, INPUT_COUNTING_GROUPS(&(request)->input), \
		INPUT_BINARY_GROUPS(&(request)->input)

static const struct option_row profile_option[] = {
	{ "profile", "PATH", "optimize with this output directory or exported profile",
	  append_text },
	{ 0 },
};

/* `*supply` stays NULL without --profile. */
static bool open_profile(struct export_request *request, const char *directory,
			 struct supply **supply, GError **error)
{
	const struct input_options *input = &request->input;

	if (input->names->len > 1)
		return fail_as(
			error, FAILURE_USAGE,
			"give --profile only once. To combine recordings, put them below one "
			"directory, or export them into one file.");
	if (!input->names->len && (filter_is_set(&input->filter) || input->binaries->len))
		return fail_as(error, FAILURE_USAGE,
			       "there are no counts to select from. Name them with --profile.");
	return !input->names->len || supply_open(request, directory, &log_listener, supply, error);
}

static const char build_usage[] =
	"Usage: spgo-bpf build [--profile INPUT] [OPTION...] -- COMMAND...\n"
	"\n"
	"Runs any build, or one compiler command, so that each compile and link gets the right\n"
	"flags. Without --profile it makes a build to record, and with it an optimized one.\n";

static const char build_examples[] =
	"Examples:\n"
	"  spgo-bpf build -- make -j8\n"
	"  make clean; spgo-bpf build --profile spgo-out -- make -j8\n"
	"  spgo-bpf build --profile app.prof -- cargo build --release\n"
	"  spgo-bpf build --profile fleet --program app --since 7d -- dpkg-buildpackage -b\n"
	"\n"
	"Exit status: the build's own; 1 if it compiled nothing or the profile was not applied.\n";

static bool refuse_operand(const char *option, const char *text, void *unused, GError **error)
{
	return fail_with(error, "put -- before the build's command, as in spgo-bpf build -- %s",
			 text);
}

/* Returns the build's wait status if that is to be ours, and otherwise 0. */
static int run_build(struct export_request *request, char **words, bool adds_lto, GError **error)
{
	auto_ptr(supply) supply = NULL;
	auto_ptr(ledger) ledger = ledger_create();
	g_autoptr(GError) cause = NULL;
	struct outcome outcome;

	if (!open_profile(request, NULL, &supply, error))
		return 0;
	if (!wrapper_run(&(struct wrapping){ words, supply, .listener = &log_listener, adds_lto },
			 ledger, &cause)) {
		log_failure(cause);
		return WIFEXITED(ledger->wait_status) && ledger->wait_status ? ledger->wait_status
									     : W_EXITCODE(1, 0);
	}
	if (!ledger->wait_status) {
		outcome_judge(ledger, supply, &log_listener, &outcome, error);
	} else if (!ledger->is_one_compile) {
		g_autofree char *how = outcome_describe_failure(ledger);

		error_set(&cause, FAILURE_OTHER, "the build %s.", how);
		log_failure(cause);
	}
	return ledger->wait_status;
}

int command_build(int argc, char **argv, GError **error)
{
	auto_request request;
	char **words = NULL;
	bool adds_lto = false;
	const struct option_group groups[] = {
		PROFILE_GROUPS(&request),
		{ "Building", lto_option, &adds_lto },
		{ "Output", quiet_option },
		{ 0 },
	};
	const struct command_line line = { "spgo-bpf build", build_usage, build_examples, groups,
					   refuse_operand,   NULL,	  &words };

	export_request_init(&request);
	if (!options_parse(&line, argc, argv, error))
		return EXIT_SUCCESS;
	if (!words || !*words)
		return fail_as(error, FAILURE_USAGE,
			       "build needs the build's command, as in spgo-bpf build -- make");
	return relay_exit_like(run_build(&request, words, adds_lto, error));
}

static const char flags_usage[] =
	"Usage: spgo-bpf flags [--profile INPUT] [--link] [OPTION...] COMPILER\n"
	"\n"
	"Prints the flags that `spgo-bpf build` would give to COMPILER, such as gcc, clang-19, "
	"rustc\n"
	"or go. They go beside your own, which must turn on optimization.\n";

static const char flags_examples[] =
	"Examples:\n"
	"  cc -O2 $(spgo-bpf flags cc) -c app.c\n"
	"  cc $(spgo-bpf flags --link cc) app.o -o app\n"
	"  make CFLAGS=\"-O2 $(spgo-bpf flags --profile spgo-out cc)\"\n"
	"\n"
	"Exit status: 0 success, 1 failure, 2 usage.\n";

/* `words` may be those of CC="ccache gcc -m64", together or apart. */
static bool find_compiler(const GPtrArray *words, struct driver *driver, GError **error)
{
	g_auto(GStrv) parts = NULL;

	if (!words->len)
		return fail_as(error, FAILURE_USAGE,
			       "flags needs a COMPILER, as in spgo-bpf flags gcc");

	const char *name = words->pdata[words->len - 1];

	if (!g_file_test(name, G_FILE_TEST_EXISTS) && g_shell_parse_argv(name, NULL, &parts, NULL))
		name = parts[parts[1] && parts[1][0] != '-'];
	if (!driver_ask(name, NULL, NULL, driver, error))
		return false;
	if (!driver->compiler.kind)
		return fail_with(error, "%s is not GCC, clang, rustc or Go. Name one of those.",
				 name);
	return driver_check_release(driver, name, error);
}

static void print_flags(const struct invocation *invocation, const struct served_profile *profile)
{
	g_autoptr(GPtrArray) flags = owning_list_create();
	const char *environment = recipe_for(invocation->compiler)->environment;

	if (flags_build_id(invocation))
		g_ptr_array_add(flags, g_strdup(flags_build_id(invocation)));
	flags_add(flags, invocation, profile);
	for (unsigned int i = 0; i < flags->len; i++) {
		g_autofree char *word = shell_word(flags->pdata[i]);

		printf("%s%s", i ? " " : "", word);
	}
	putchar('\n');
	if (environment)
		log_info("these flags need %s in the environment.", environment);
}

int command_flags(int argc, char **argv, GError **error)
{
	static const struct option_row link_options[] = {
		{ "link", NULL, "those for a command that only links", set_flag,
		  offsetof(struct invocation, links) },
		{ "lto", NULL, "with --link, for a link with -flto", set_flag,
		  offsetof(struct invocation, has_lto) },
		{ 0 },
	};
	auto_request request;
	auto_ptr(supply) supply = NULL;
	g_autoptr(GPtrArray) words = owning_list_create();
	g_autofree char *directory = g_build_filename(g_get_user_cache_dir(), "spgo-bpf", NULL);
	const struct served_profile *profile = NULL;
	struct invocation invocation = { 0 };
	struct driver driver;
	const struct option_group groups[] = {
		PROFILE_GROUPS(&request),
		{ "Output", link_options, &invocation },
		{ "", quiet_option },
		{ 0 },
	};
	const struct command_line line = { "spgo-bpf flags", flags_usage, flags_examples,
					   groups,	     append_text, &words };

	export_request_init(&request);
	if (!options_parse(&line, argc, argv, error) || !find_compiler(words, &driver, error) ||
	    !open_profile(&request, directory, &supply, error) ||
	    (supply && !supply_serve(supply, driver.compiler, &profile, error)))
		return EXIT_SUCCESS;
	if (invocation.has_lto && !invocation.links)
		return fail_as(error, FAILURE_USAGE,
			       "--lto says that a link has -flto, so give --link too. A compile "
			       "needs no other flags for it.");
	invocation.compiler = driver.compiler;
	invocation.compiles = !invocation.links;
	/* rustc links in the command that compiles. */
	invocation.links |= driver.compiler.kind == COMPILER_RUSTC;
	print_flags(&invocation, profile);
	return fflush(stdout) ? fail_with(error, "cannot write the flags: %m") : EXIT_SUCCESS;
}
