#include "toolchain/synthesis.h"

#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/temporary.h"
#include "export/recipe.h"
#include "gcda/compile.h"
#include "process/fork.h"
#include "process/relay.h"
#include "toolchain/pattern.h"

#define MAX_MESSAGE_BYTES 2048
#define MAX_REFUSALS_TO_TELL 10

/* What a unit is compiled with. */
enum choice {
	CHOICE_NOTHING,
	CHOICE_AUTOFDO,
	CHOICE_GCDA,
};

/* From a worker. */
struct report {
	struct gcda_file file;
	char refusal[MAX_MESSAGE_BYTES]; /* "" if there is none */
};

struct job {
	pid_t compiler; /* each is 0 once it has ended */
	pid_t worker;
	int socket;
	char *scratch;
	const struct served_profile *profile;
	const struct recipe *recipe;
	enum choice fallback;
	char *refusal; /* the warning, if the compile succeeds */
};

struct synthesis {
	struct ledger *ledger;
	const struct listener *listener;
	GPtrArray *jobs;
	unsigned int refusals;
};

static void job_destroy(struct job *job)
{
	if (!job)
		return;
	/* The build has ended without it, and its profile is about to go. */
	if (job->worker && job->compiler)
		kill(job->compiler, SIGKILL);
	if (job->worker)
		TEMP_FAILURE_RETRY(waitpid(job->worker, NULL, 0));
	if (job->scratch)
		temporary_remove_tree(job->scratch);
	fd_close(&job->socket);
	g_free(job->scratch);
	g_free(job->refusal);
	g_free(job);
}
DEFINE_AUTO_PTR(job)

struct synthesis *synthesis_create(struct ledger *ledger, const struct listener *listener)
{
	struct synthesis *synthesis = g_new(struct synthesis, 1);

	*synthesis =
		(struct synthesis){ ledger, listener, g_ptr_array_new_with_free_func(job_free) };
	return synthesis;
}

void synthesis_destroy(struct synthesis *synthesis)
{
	if (!synthesis)
		return;
	g_ptr_array_unref(synthesis->jobs);
	g_free(synthesis);
}

static struct proper proper_of(const struct newborn *newborn)
{
	return (struct proper){ newborn->program, (char **)newborn->arguments->pdata,
				(char **)newborn->environment->pdata, newborn->directory };
}

static enum tracing give_choice(const struct synthesis *synthesis, const struct job *job,
				struct newborn *newborn, enum choice choice)
{
	g_auto(GStrv) tuning =
		g_strsplit(recipe_tuning(job->recipe, (struct profile_kind){ 0 }), " ", 0);
	g_autoptr(GPtrArray) flags = owning_list_create();
	const struct proper proper = proper_of(newborn);
	g_autoptr(GError) cause = NULL;

	if (choice == CHOICE_GCDA)
		g_free(proper_add_use_flags(&proper, job->scratch, flags));
	for (char **word = tuning; *word && choice == CHOICE_AUTOFDO; word++)
		g_ptr_array_add(flags, g_strdup(*word));
	/* Also the project's own, with which GCC would ignore a .gcda file. */
	for (unsigned int i = newborn->arguments->len; choice != CHOICE_AUTOFDO && i--;) {
		if (MATCHES("^-fauto-profile(=|$)", newborn->arguments->pdata[i]))
			g_ptr_array_remove_index(newborn->arguments, i);
	}
	ptr_array_for_each(char, flag, flags)
		g_ptr_array_add(newborn->arguments, flag);
	if (newborn_write(newborn, &cause))
		return TRACING_AWAIT;
	tell_warning(synthesis->listener, "%s", cause->message);
	return TRACING_KILL;
}

/* `reason` reads on from the name of the source. It may be an error that GCC is about to report. */
static enum tracing refuse(const struct synthesis *synthesis, struct job *job,
			   struct newborn *newborn, const char *reason)
{
	const struct proper proper = proper_of(newborn);

	job->refusal = g_strdup_printf(
		"%s %s It gets %s.", proper_source(&proper), reason,
		job->fallback == CHOICE_AUTOFDO ? "the AutoFDO profile instead" : "no profile");
	return give_choice(synthesis, job, newborn, job->fallback);
}

static void tell_refusal(struct synthesis *synthesis, const char *refusal)
{
	if (++synthesis->refusals <= MAX_REFUSALS_TO_TELL)
		tell_warning(synthesis->listener, "%s%s", refusal,
			     synthesis->refusals == MAX_REFUSALS_TO_TELL
				     ? " Any more such units are not named."
				     : "");
}

static G_NORETURN void work(const struct job *job, const struct proper *proper)
{
	struct report report = { 0 };
	GError *cause = NULL;

	/* The build gets its signals from our parent. */
	relay_create(0);
	if (!gcda_prepare_compile(job->profile->gcda, proper, job->scratch, &report.file, &cause))
		g_strlcpy(report.refusal, cause->message, sizeof(report.refusal));
	send(job->socket, &report, sizeof(report), MSG_NOSIGNAL);
	_exit(0);
}

static bool start_worker(struct job *job, const struct proper *proper, GError **error)
{
	g_autofree char *directory = g_path_get_dirname(job->profile->path);
	g_autofree char *source = g_canonicalize_filename(proper_source(proper), proper->directory);
	/* GCC writes this path into the debug info, so it is random only if the usual one is in
	 * use. */
	g_autofree char *scratch = g_strdup_printf("%s/%08x-XXXXXX", directory, g_str_hash(source));

	if (mkdir(scratch, S_IRWXU) < 0 && !g_mkdtemp(scratch))
		return fail_with(error, "has no room for its graphs in %s: %m.", directory);
	job->scratch = g_steal_pointer(&scratch);
	if (!fork_with_socket(&job->worker, &job->socket, error)) {
		job->worker = 0;
		return fail_about(error, "got no graphs:");
	}
	if (!job->worker)
		work(job, proper);
	return true;
}

enum tracing synthesis_meet(struct synthesis *synthesis, struct newborn *newborn,
			    const struct invocation *invocation,
			    const struct served_profile *profile)
{
	if (!proper_is_program(newborn->executed))
		return TRACING_FOLLOW;

	const struct proper proper = proper_of(newborn);
	const char *source = proper_source(&proper);
	auto_ptr(job) job = g_new(struct job, 1);
	g_autofree char *objection = profile_file_objection(profile->file, invocation->compiler);
	g_autoptr(GError) cause = NULL;

	/* LTO ranks the counts of all units together, and the two kinds are not on one scale. */
	*job = (struct job){ newborn->pid, .socket = -1, .profile = profile,
			     recipe_for(invocation->compiler),
			     invocation->has_lto || objection ? CHOICE_NOTHING : CHOICE_AUTOFDO };
	if (!source)
		return give_choice(synthesis, job, newborn, job->fallback);
	if (gcda_source_is_idle(profile->gcda, source))
		return give_choice(synthesis, job, newborn, CHOICE_NOTHING);

	enum tracing tracing = start_worker(job, &proper, &cause)
				       ? TRACING_HOLD
				       : refuse(synthesis, job, newborn, cause->message);

	g_ptr_array_add(synthesis->jobs, g_steal_pointer(&job));
	return tracing;
}

static enum tracing take_report(const struct synthesis *synthesis, struct job *job)
{
	auto_ptr(newborn) newborn = newborn_read(job->compiler);
	struct report report;

	if (!newborn)
		return TRACING_AWAIT;
	if (recv(job->socket, &report, sizeof(report), MSG_DONTWAIT) != sizeof(report))
		return refuse(synthesis, job, newborn,
			      "got no counts, since the process that made them was killed.");
	if (*report.refusal)
		return refuse(synthesis, job, newborn, report.refusal);
	if (!report.file.functions)
		return give_choice(synthesis, job, newborn, CHOICE_NOTHING);
	synthesis->ledger->gcda_units++;
	synthesis->ledger->gcda_counts += report.file.counts;
	synthesis->ledger->gcda_aligned += report.file.aligned;
	return give_choice(synthesis, job, newborn, CHOICE_GCDA);
}

void synthesis_see_end(struct synthesis *synthesis, pid_t pid, bool succeeded)
{
	ptr_array_for_each(struct job, job, synthesis->jobs) {
		if (pid != job->worker && pid != job->compiler)
			continue;
		if (pid == job->worker && job->compiler)
			tracer_release(job->compiler, take_report(synthesis, job));
		if (pid == job->compiler && succeeded && job->refusal)
			tell_refusal(synthesis, job->refusal);
		*(pid == job->worker ? &job->worker : &job->compiler) = 0;
		if (!job->worker && !job->compiler)
			g_ptr_array_remove_fast(synthesis->jobs, job);
		return;
	}
}
