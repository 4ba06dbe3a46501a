#include "toolchain/wrapper.h"

#include <stdlib.h>
#include <string.h>

#include "export/recipe.h"
#include "process/tracer.h"
#include "toolchain/bystanders.h"
#include "toolchain/driver.h"
#include "toolchain/flags.h"
#include "toolchain/pattern.h"
#include "toolchain/stripping.h"
#include "toolchain/synthesis.h"

/* In the environment of `go`. It chooses the flags of what it starts, and caches by them. */
#define INSIDE_GO "SPGO_BPF_INSIDE_GO"
/* Likewise for GCC's driver, whose pid it holds, if its units are to get .gcda files. */
#define INSIDE_GCC "SPGO_BPF_INSIDE_GCC"

struct wrapper {
	const struct wrapping *wrapping;
	struct ledger *ledger;
	struct bystanders *bystanders;
	struct synthesis *synthesis;
	GHashTable *drivers;
	GHashTable *running; /* from a pid to its struct compile */
	GError *failure;
};

struct compile {
	struct invocation *invocation;
	const struct served_profile *profile;
};

const struct option_row lto_option[] = {
	{ "lto", NULL, "also optimize across the source files of C and C++", set_flag },
	{ 0 },
};

static void compile_free(void *compile)
{
	invocation_destroy(((struct compile *)compile)->invocation);
	g_free(compile);
}

static void note_refusal(const struct wrapper *wrapper, const char *sentences)
{
	if (wrapper->ledger->refusal)
		return;
	wrapper->ledger->refusal = g_strdup(sentences);
	tell_warning(wrapper->wrapping->listener, "%s", sentences);
}

/* A unit that cannot take the profile does without. It may be a tool that only the build runs. */
static bool choose_profile(const struct wrapper *wrapper, struct compile *compile, GError **error)
{
	const struct invocation *invocation = compile->invocation;
	g_autoptr(GError) cause = NULL;

	if (!wrapper->wrapping->supply ||
	    !(invocation->compiles ? invocation->is_optimized : invocation->has_lto))
		return true;
	if (!supply_serve(wrapper->wrapping->supply, invocation->compiler, &compile->profile,
			  &cause)) {
		if (!error_is(cause, FAILURE_UNSUPPORTED))
			return fail_from(error, &cause);
		note_refusal(wrapper, cause->message);
		return true;
	}

	const char *objection = flags_objection(invocation, compile->profile);

	if (objection && invocation->compiles)
		note_refusal(wrapper, objection);
	if (objection)
		compile->profile = NULL;
	return true;
}

/* Recording needs the debug info. Go would let the project's -pgo, which comes later, win. */
static void drop_contrary_arguments(const struct compile *compile, GPtrArray *arguments)
{
	enum compiler_kind kind = compile->invocation->compiler.kind;
	unsigned int first = compile->invocation->first;

	for (unsigned int i = arguments->len; i-- > first;) {
		const char *argument = arguments->pdata[i];

		if (kind == COMPILER_GO && compile->profile && i > first &&
		    MATCHES("^--?pgo(=|$)", argument))
			g_ptr_array_remove_range(
				arguments, i,
				strchr(argument, '=') || i + 1 == arguments->len ? 1 : 2);
		else if (kind != COMPILER_GO && !compile->profile && argument_strips(argument))
			g_ptr_array_remove_range(arguments,
						 i - !strcmp(arguments->pdata[i - 1], "-Xlinker"),
						 1 + !strcmp(arguments->pdata[i - 1], "-Xlinker"));
	}
}

static bool give_flags(const struct compile *compile, struct newborn *newborn, GError **error)
{
	const struct invocation *invocation = compile->invocation;
	const char *environment = recipe_for(invocation->compiler)->environment;
	const char *build_id = flags_build_id(invocation);
	g_autoptr(GPtrArray) flags = owning_list_create();
	/* clang warns of flags that one of its steps has no use for. */
	bool hushes = invocation->compiler.kind == COMPILER_CLANG;

	if (hushes)
		g_ptr_array_add(flags, g_strdup("--start-no-unused-arguments"));
	flags_add(flags, invocation, compile->profile);
	if (hushes)
		g_ptr_array_add(flags, g_strdup("--end-no-unused-arguments"));
	for (unsigned int i = 0; i < flags->len; i++)
		g_ptr_array_insert(newborn->arguments, (int)(invocation->last + i),
				   flags->pdata[i]);
	if (build_id)
		g_ptr_array_insert(newborn->arguments, (int)invocation->first, (char *)build_id);
	if (invocation->links || invocation->compiler.kind == COMPILER_GO)
		drop_contrary_arguments(compile, newborn->arguments);
	if (environment)
		newborn_assign(newborn, environment);
	return newborn_write(newborn, error);
}

static bool wants_flags(const struct invocation *invocation, const struct driver *driver,
			bool is_command)
{
	/* Cargo does not optimize build scripts and macros, which run only during the build. */
	return (invocation->compiles || invocation->links) && driver->is_for_linux &&
	       !invocation->is_for_other_system && (is_command || !invocation->is_probe) &&
	       (invocation->is_optimized || !invocation->is_from_cargo);
}

/* LTO's flag goes before the command's own, so that a project's -flto or -fno-lto still decides. */
static struct invocation *read_command(const struct wrapping *wrapping, struct newborn *newborn,
				       unsigned int index, struct compiler compiler)
{
	auto_ptr(invocation) invocation = invocation_read(newborn, index, compiler);
	const char *flag = wrapping->adds_lto ? flags_lto(invocation) : NULL;

	if (!flag)
		return g_steal_pointer(&invocation);
	g_ptr_array_insert(newborn->arguments, (int)invocation->first, (char *)flag);
	return invocation_read(newborn, index, compiler);
}

/* lld would link a library without any of the code, and say nothing. */
static bool check_linker(const struct wrapping *wrapping, const struct invocation *invocation,
			 GError **error)
{
	return !(wrapping->adds_lto && invocation->compiler.kind == COMPILER_GCC &&
		 invocation->links && invocation->uses_lld) ||
	       fail_with(error, "lld cannot link what GCC compiles for --lto. Clean the build, and "
				"leave out --lto or -fuse-ld=lld.");
}

static enum tracing meet_compiler(struct wrapper *wrapper, struct newborn *newborn,
				  const struct driver *driver, unsigned int index, bool is_command)
{
	auto_ptr(invocation) invocation =
		read_command(wrapper->wrapping, newborn, index, driver->compiler);
	struct compile compile = { invocation };
	struct ledger *ledger = wrapper->ledger;
	bool is_go = driver->compiler.kind == COMPILER_GO;

	ledger->ran_compiler = true;
	ledger->added_lto = wrapper->wrapping->adds_lto;
	ledger->is_one_compile |= is_command;
	ledger->skipped_debug_build |=
		invocation->compiles && invocation->is_from_cargo && !invocation->is_optimized;
	if (!wants_flags(invocation, driver, is_command)) {
		ledger_enter_untouched(ledger, invocation);
		return TRACING_LEAVE;
	}
	if (wrapper->failure ||
	    !driver_check_release(driver, newborn->arguments->pdata[index], &wrapper->failure) ||
	    !check_linker(wrapper->wrapping, invocation, &wrapper->failure) ||
	    !choose_profile(wrapper, &compile, &wrapper->failure))
		return TRACING_KILL;
	if (compile.profile && !newborn_shares_file(newborn, compile.profile->path)) {
		ledger_note_escape(
			ledger,
			"%s ran in a sandbox or as another user, and so cannot read the profile",
			newborn->executed);
		return TRACING_LEAVE;
	}

	bool has_gcda = compile.profile && compile.profile->gcda && invocation->compiles;
	g_autofree char *inside_gcc = g_strdup_printf(INSIDE_GCC "=%d", newborn->pid);

	if (is_go || has_gcda)
		newborn_assign(newborn, is_go ? INSIDE_GO "=1" : inside_gcc);
	if (!give_flags(&compile, newborn, &wrapper->failure))
		return TRACING_KILL;
	g_hash_table_insert(wrapper->running, GINT_TO_POINTER(newborn->pid),
			    g_memdup2(&compile, sizeof(compile)));
	invocation = NULL;
	return is_go || has_gcda ? TRACING_FOLLOW : TRACING_AWAIT;
}

static enum tracing meet_inside_go(const struct wrapper *wrapper, const struct newborn *newborn)
{
	const char *name = basename(newborn->executed);

	wrapper->ledger->go_packages +=
		!strcmp(name, "compile") &&
		g_strv_contains((const char **)newborn->arguments->pdata, "-p");
	/* It may hand over to another release of itself. */
	return g_hash_table_contains(wrapper->running, GINT_TO_POINTER(newborn->pid))
		       ? TRACING_FOLLOW
		       : TRACING_LEAVE;
}

/* A launcher such as ccache, and the driver itself, lie between the command and its cc1. */
static enum tracing meet_inside_gcc(const struct wrapper *wrapper, struct newborn *newborn)
{
	long driver = strtol(newborn_variable(newborn, INSIDE_GCC), NULL, 10);
	const struct compile *compile =
		g_hash_table_lookup(wrapper->running, GINT_TO_POINTER(driver));

	if (!compile || !compile->profile || !compile->profile->gcda)
		return TRACING_LEAVE;
	return synthesis_meet(wrapper->synthesis, newborn, compile->invocation, compile->profile);
}

static enum tracing meet_process(void *context, struct newborn *newborn, bool is_command)
{
	struct wrapper *wrapper = context;
	unsigned int index;

	if (newborn_variable(newborn, INSIDE_GO))
		return meet_inside_go(wrapper, newborn);
	if (newborn_variable(newborn, INSIDE_GCC))
		return meet_inside_gcc(wrapper, newborn);

	const struct driver *driver = driver_of_process(wrapper->drivers, newborn, &index);

	return driver ? meet_compiler(wrapper, newborn, driver, index, is_command)
		      : bystanders_meet(wrapper->bystanders, newborn, is_command);
}

static void see_end(void *context, pid_t pid, bool succeeded)
{
	const struct wrapper *wrapper = context;
	const struct compile *compile = g_hash_table_lookup(wrapper->running, GINT_TO_POINTER(pid));

	if (compile && succeeded) {
		ledger_enter(wrapper->ledger, compile->invocation, compile->profile);
		/* A build for recording has lost its -s. */
		if (wrapper->wrapping->supply)
			stripping_finish_link(compile->invocation, wrapper->wrapping->listener);
	}
	g_hash_table_remove(wrapper->running, GINT_TO_POINTER(pid));
	synthesis_see_end(wrapper->synthesis, pid, succeeded);
}

bool wrapper_run(const struct wrapping *wrapping, struct ledger *ledger, GError **error)
{
	g_autoptr(GHashTable) drivers = string_map_create(g_free);
	g_autoptr(GHashTable) running = g_hash_table_new_full(NULL, NULL, NULL, compile_free);
	auto_ptr(bystanders) bystanders =
		bystanders_create(ledger, wrapping->supply ? supply_name(wrapping->supply) : NULL,
				  wrapping->listener);
	auto_ptr(synthesis) synthesis = synthesis_create(ledger, wrapping->listener);
	struct wrapper wrapper = { wrapping, ledger, bystanders, synthesis, drivers, running };
	const struct tracer tracer = { wrapping->command, wrapping->output_to_stderr, meet_process,
				       see_end, &wrapper };

	if (!tracer_run(&tracer, &ledger->wait_status, error))
		return false;
	ledger_close(ledger);
	return !wrapper.failure || fail_from(error, &wrapper.failure);
}
