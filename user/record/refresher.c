#include "record/refresher.h"

#include <fcntl.h>
#include <jansson.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/log.h"
#include "record/binary_copy.h"
#include "record/output.h"

#define TIME_LIMIT_SECONDS 600
#define MEMORY_LIMIT_GIB 8ULL
#define LONGEST_REPORT (1 << 20)

/* A binary with this share of all counts is worth a copy. */
#define HOT_SHARE 0.01
/* Before the run ends, a link leaves an older build only for one with this many samples. */
#define SAMPLES_TO_MOVE_LINK 1000

struct refresher {
	struct ledger *ledger;
	struct export_options options;
	GQueue queue; /* struct account * */
	bool last;
	bool warned_of_cap;
	uint64_t cpu_time_ns;
	void (*step_hook)(void *context);
	void *step_context;

	struct account *account; /* whose child runs, or NULL */
	GPid pid;
	int report_fd;
	GString *report;
	uint64_t deadline_ns;
};

struct refresher *refresher_create(struct ledger *ledger, const struct export_options *options)
{
	struct refresher *refresher = g_new0(struct refresher, 1);

	refresher->ledger = ledger;
	refresher->options = *options;
	refresher->report_fd = -1;
	refresher->report = g_string_new(NULL);
	return refresher;
}

void refresher_destroy(struct refresher *refresher)
{
	if (!refresher)
		return;
	if (refresher->account) {
		kill(refresher->pid, SIGKILL);
		waitpid(refresher->pid, NULL, 0);
	}
	fd_close(&refresher->report_fd);
	g_queue_clear(&refresher->queue);
	g_string_free(refresher->report, true);
	g_free(refresher);
}

static void confine_child(void *unused)
{
	sigset_t none;

	/* Out of the terminal's reach: Ctrl-C asks for a last refresh, and must not kill this one.
	 */
	setsid();
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setpriority(PRIO_PROCESS, 0, 10);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
#ifndef SANITIZED /* their shadow memory would count */
	setrlimit(RLIMIT_DATA, &(struct rlimit){ MEMORY_LIMIT_GIB << 30, MEMORY_LIMIT_GIB << 30 });
#endif
}

static void add_paths(GStrvBuilder *arguments, const char *option, const GPtrArray *paths)
{
	for (unsigned int i = 0; paths && i < paths->len; i++)
		g_strv_builder_add_many(arguments, option, paths->pdata[i], NULL);
}

static GStrv child_arguments(const struct refresher *refresher, const struct account *account)
{
	g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
	g_autofree char *format = g_strdup_printf("%d", refresher->options.format);
	g_autofree char *gcc_version = g_strdup_printf("%u", refresher->options.gcc_version);
	const struct binary *binary = account->file->binary;
	bool is_hot = ledger_share(refresher->ledger, account) >= HOT_SHARE;

	g_strv_builder_add_many(arguments, "/proc/self/exe", "spgo-bpf", "internal-refresh",
				account->build_id, account->path, format, gcc_version,
				is_hot ? "copy" : "no-copy", binary->debug.path ?: "",
				binary->supplement.path ?: "", NULL);
	add_paths(arguments, "--debug-file", refresher->options.debug.files);
	add_paths(arguments, "--debug-dir", refresher->options.debug.directories);
	return g_strv_builder_end(arguments);
}

static void set_problem(struct profile_state *profile, const char *problem)
{
	g_free(profile->problem);
	profile->problem = g_strdup(problem);
}

static void warn_of_cap(struct refresher *refresher, const struct account *account)
{
	if (refresher->warned_of_cap || ledger_share(refresher->ledger, account) < HOT_SHARE ||
	    !binary_copy_exceeds_cap(account->file->binary))
		return;
	log_warning("binaries/ in the output directory has reached its cap, so %s is not copied "
		    "there. Delete the copies of old builds.",
		    account->path);
	refresher->warned_of_cap = true;
}

static void start_next(struct refresher *refresher)
{
	while (!refresher->account && refresher->queue.length) {
		struct account *account = g_queue_pop_head(&refresher->queue);

		if (!account->file)
			continue;
		warn_of_cap(refresher, account);

		g_auto(GStrv) arguments = child_arguments(refresher, account);
		g_autoptr(GError) error = NULL;
		const struct binary *binary = account->file->binary;
		/* The binary stands in for a file that is absent; its empty path tells the child.
		 */
		const int ours[] = { binary->fd, binary_dwarf_fd(binary),
				     binary->supplement.path ? binary->supplement.fd : binary->fd };
		const int theirs[] = { REFRESH_BINARY_FD, REFRESH_DEBUG_FD, REFRESH_SUPPLEMENT_FD };

		if (!g_spawn_async_with_pipes_and_fds(
			    NULL, (const char *const *)arguments, NULL,
			    G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_FILE_AND_ARGV_ZERO |
				    G_SPAWN_CLOEXEC_PIPES,
			    confine_child, NULL, -1, -1, -1, ours, theirs, G_N_ELEMENTS(ours),
			    &refresher->pid, NULL, &refresher->report_fd, NULL, &error)) {
			set_problem(&account->profile, error->message);
			account->profile.io_failed = true;
			continue;
		}
		fcntl(refresher->report_fd, F_SETFL, O_NONBLOCK);
		g_string_truncate(refresher->report, 0);
		refresher->account = account;
		refresher->deadline_ns =
			clock_ns(CLOCK_MONOTONIC) + TIME_LIMIT_SECONDS * NS_PER_SECOND;
		account->profile.entries = account->saved_entries;
	}
}

/* Whether a build that was sampled later has the link. */
static bool is_superseded(const struct ledger *ledger, const struct account *account,
			  const char *link)
{
	for (size_t i = 0; i < ledger->accounts->len; i++) {
		const struct account *other = ledger->accounts->pdata[i];

		if (!g_strcmp0(other->profile.link, link))
			return (COMPARE(other->last_drain, account->last_drain)
					?: COMPARE(other->last_mapped_ns,
						   account->last_mapped_ns)) > 0;
	}
	return false;
}

static void update_link(struct refresher *refresher, struct account *account)
{
	const struct ledger *ledger = refresher->ledger;
	struct profile_state *profile = &account->profile;
	g_autofree char *link = output_link_name(profile->file, account->path);
	g_autofree char *target = g_file_read_link(link, NULL);

	if (g_strcmp0(target, profile->file) != 0) {
		if (target && !refresher->last && account->samples < SAMPLES_TO_MOVE_LINK)
			return;
		if (is_superseded(ledger, account, link))
			return;

		int error = output_link(link, profile->file);

		profile->io_failed |= error && error != -EEXIST;
		if (error)
			return;
	}
	for (size_t i = 0; i < ledger->accounts->len; i++) {
		struct account *other = ledger->accounts->pdata[i];

		if (other == account || !g_strcmp0(other->profile.link, link))
			g_clear_pointer(&other->profile.link, g_free);
	}

	g_autofree char *plain = g_path_get_basename(profile->file);

	if (!strcmp(link, plain))
		output_unlink_hashed(profile->file, account->path);
	profile->link = g_steal_pointer(&link);
}

static void take_string(char **field, const json_t *report, const char *key)
{
	g_free(*field);
	*field = g_strdup(json_string_value(json_object_get(report, key)));
}

static void take_report(struct refresher *refresher, struct account *account, int wait_status)
{
	struct profile_state *profile = &account->profile;
	json_auto_t *report = json_loadb(refresher->report->str, refresher->report->len, 0, NULL);

	if (!report) {
		g_autofree char *problem = g_strdup_printf(
			"reading the debug info of %s crashed, or took over %d s or %llu GiB (%s). "
			"Its counts are kept; `spgo-bpf export` has no such limits.",
			account->path, TIME_LIMIT_SECONDS, MEMORY_LIMIT_GIB,
			WIFSIGNALED(wait_status) ? strsignal(WTERMSIG(wait_status)) : "no result");

		set_problem(profile, problem);
		return;
	}
	take_string(&profile->problem, report, "problem");
	profile->io_failed = json_is_true(json_object_get(report, "io_failed"));
	profile->lacks_debug_info = json_is_true(json_object_get(report, "lacks_debug_info"));
	profile->is_of_packaged_library =
		!account->is_program && json_is_true(json_object_get(report, "has_debug_file"));

	const char *extension = json_string_value(json_object_get(report, "extension"));

	if (!extension || strchr(extension, '/'))
		return;
	take_string(&profile->compiler, report, "compiler");
	take_string(&profile->use_flag, report, "use_flag");
	g_free(profile->file);
	profile->file = output_profile_path(account->build_id, account->path, extension);
	update_link(refresher, account);
}

static uint64_t timeval_ns(struct timeval time)
{
	return time.tv_sec * NS_PER_SECOND + time.tv_usec * NS_PER_US;
}

void refresher_on_step(struct refresher *refresher, void (*hook)(void *context), void *context)
{
	refresher->step_hook = hook;
	refresher->step_context = context;
}

void refresher_step(struct refresher *refresher)
{
	char chunk[4096];
	ssize_t size = 0;

	if (refresher->step_hook)
		refresher->step_hook(refresher->step_context);
	if (!refresher->account)
		return;
	while (refresher->report->len < LONGEST_REPORT &&
	       (size = read(refresher->report_fd, chunk, sizeof(chunk))) > 0)
		g_string_append_len(refresher->report, chunk, size);
	if (size < 0 && clock_ns(CLOCK_MONOTONIC) < refresher->deadline_ns)
		return;

	struct rusage usage = { 0 };
	int wait_status = 0;

	/* Its output ends only with the child itself, unless it is out of bounds. */
	kill(refresher->pid, SIGKILL);
	TEMP_FAILURE_RETRY(wait4(refresher->pid, &wait_status, 0, &usage));
	refresher->cpu_time_ns += timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime);
	fd_close(&refresher->report_fd);
	take_report(refresher, g_steal_pointer(&refresher->account), wait_status);
	start_next(refresher);
}

/*
 * Nobody waits for a profile of the C library, and its compressed debug info is slow to read. So it
 * is refreshed when its counts have doubled, or a part is sealed.
 */
static bool can_wait(const struct ledger *ledger, const struct account *account)
{
	return ledger_is_incidental(ledger, account) && account->part &&
	       account->saved_entries / 2 < account->profile.entries;
}

void refresher_start(struct refresher *refresher, bool last)
{
	g_autoptr(GPtrArray) accounts = ledger_by_heat(refresher->ledger);

	/* While a round is under way, a new one would starve the end of its queue. */
	if (refresher->account && !last)
		return;
	refresher->last = last;
	g_queue_clear(&refresher->queue);
	for (size_t i = 0; i < accounts->len; i++) {
		struct account *account = accounts->pdata[i];
		const struct profile_state *profile = &account->profile;

		if ((profile->entries != account->saved_entries || profile->io_failed) &&
		    (last || !(profile->lacks_debug_info || can_wait(refresher->ledger, account))))
			g_queue_push_tail(&refresher->queue, account);
		else if (last && profile->file)
			update_link(refresher, account);
	}
	start_next(refresher);
}

int refresher_check_written(struct refresher *refresher)
{
	for (size_t i = 0; i < refresher->ledger->accounts->len; i++) {
		struct account *account = refresher->ledger->accounts->pdata[i];

		if (!account->profile.io_failed)
			continue;
		account->profile.problem_shown = true;
		return log_error(-EIO,
				 "the counts of %s are saved, but its profile is not current. %s",
				 account->path, account->profile.problem ?: "");
	}
	return 0;
}

int refresher_fd(const struct refresher *refresher)
{
	return refresher->report_fd;
}

uint64_t refresher_cpu_time_ns(const struct refresher *refresher)
{
	return refresher->cpu_time_ns;
}
