#include "record/service/child.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/json.h"

#define LONGEST_REPORT (1 << 20)

static void confine(void *parent)
{
	sigset_t meant_for_parent;

	setsid();
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != GPOINTER_TO_INT(parent))
		_exit(EXIT_FAILURE);
	/* A service manager signals the whole service, to ask the recorder for a refresh. */
	sigemptyset(&meant_for_parent);
	sigaddset(&meant_for_parent, SIGHUP);
	sigaddset(&meant_for_parent, SIGINT);
	sigaddset(&meant_for_parent, SIGTERM);
	sigaddset(&meant_for_parent, SIGUSR1);
	sigprocmask(SIG_SETMASK, &meant_for_parent, NULL);
	setpriority(PRIO_PROCESS, 0, 10);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
#ifndef SANITIZED /* their shadow memory would count */
	setrlimit(RLIMIT_DATA,
		  &(struct rlimit){ CHILD_MEMORY_LIMIT_GIB << 30, CHILD_MEMORY_LIMIT_GIB << 30 });
#endif
}

bool child_start(struct child *child, const char *name, const json_t *job, const int *fds,
		 size_t fd_count, GError **error)
{
	static const int theirs[CHILD_MAX_FDS] = { CHILD_FIRST_FD, CHILD_FIRST_FD + 1,
						   CHILD_FIRST_FD + 2 };
	g_autoptr(GString) text = json_write(job, JSON_COMPACTED);
	const char *const command[] = { "/proc/self/exe", "spgo-bpf", name, g_strchomp(text->str),
					NULL };

	g_assert(child->report_fd < 0 && fd_count <= CHILD_MAX_FDS);
	/* The child reads no input. Closing it would take /dev/null, which a bare root lacks. */
	if (!g_spawn_async_with_pipes_and_fds(
		    NULL, command, NULL,
		    G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_FILE_AND_ARGV_ZERO | G_SPAWN_CLOEXEC_PIPES |
			    G_SPAWN_CHILD_INHERITS_STDIN,
		    confine, GINT_TO_POINTER(getpid()), -1, -1, -1, fds, theirs, fd_count,
		    &child->pid, NULL, &child->report_fd, NULL, error))
		return false;
	fcntl(child->report_fd, F_SETFL, O_NONBLOCK);
	child->report = g_string_new(NULL);
	child->deadline_ns = monotonic_ns() + CHILD_TIME_LIMIT_SECONDS * NS_PER_SECOND;
	return true;
}

static uint64_t timeval_ns(struct timeval time)
{
	return time.tv_sec * NS_PER_SECOND + time.tv_usec * NS_PER_US;
}

static struct child_result end(struct child *child)
{
	g_autoptr(GString) report = g_steal_pointer(&child->report);
	struct rusage usage = { 0 };
	int status = 0;

	kill(child->pid, SIGKILL);
	TEMP_FAILURE_RETRY(wait4(child->pid, &status, 0, &usage));
	fd_close(&child->report_fd);
	return (struct child_result){
		json_loadb(report->str, report->len, 0, NULL),
		WIFSIGNALED(status) ? g_strsignal(WTERMSIG(status)) : "no result",
		timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime),
	};
}

bool child_step(struct child *child, struct child_result *result)
{
	char chunk[4096];
	ssize_t size = 0;

	if (child->report_fd < 0)
		return false;
	while (child->report->len < LONGEST_REPORT &&
	       (size = read(child->report_fd, chunk, sizeof(chunk))) > 0)
		g_string_append_len(child->report, chunk, size);
	/* Its output ends only with the child itself, unless it is out of bounds. */
	if (size < 0 && monotonic_ns() < child->deadline_ns)
		return false;
	*result = end(child);
	return true;
}

void child_deinit(struct child *child)
{
	if (child->report_fd >= 0)
		json_decref(end(child).report);
}
