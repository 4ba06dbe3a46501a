#include "bench/run.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/shell.h"

#define QUOTED_LINES 10
#define STATUS_NOT_EXECUTABLE 126
#define STATUS_NOT_FOUND 127

/* Returns an errno. */
static int fork_keeper(struct run *run, const char *command, bool is_watched)
{
	void *shared = mmap(NULL, sizeof(*run->outcome), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	sigset_t all, before;
	int news[2];
	char started;

	if (shared == MAP_FAILED)
		return errno;
	run->outcome = shared;
	if (pipe2(news, O_CLOEXEC))
		return errno;
	run->news_fd = news[0];

	const struct keeper_task task = { command, is_watched, getpid(), news[1], run->outcome };

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	run->keeper = fork();
	if (!run->keeper)
		keeper_main(&task);

	int fork_errno = errno;

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	close(news[1]);
	if (run->keeper < 0)
		return fork_errno;
	if (TEMP_FAILURE_RETRY(read(run->news_fd, &started, 1)) != 1)
		return run->outcome->start_errno ?: ESRCH;
	return 0;
}

bool run_start(const char *command, bool is_watched, struct run **run, GError **error)
{
	auto_ptr(run) started = g_new0(struct run, 1);

	started->news_fd = -1;

	int error_number = fork_keeper(started, command, is_watched);

	if (error_number)
		return fail_with(error, "cannot start /bin/sh: %s", g_strerror(error_number));
	*run = g_steal_pointer(&started);
	return true;
}

/* The pipe closes when the keeper exits. */
bool run_await(const struct run *run, uint64_t timeout_ns)
{
	struct timespec timeout = { timeout_ns / NS_PER_SECOND, timeout_ns % NS_PER_SECOND };

	return ppoll(&(struct pollfd){ run->news_fd, POLLIN }, 1, &timeout, NULL) > 0;
}

void run_destroy(struct run *run)
{
	if (!run)
		return;
	if (run->keeper > 0) {
		if (!run_await(run, 0))
			kill(run->keeper, SIGTERM);
		TEMP_FAILURE_RETRY(waitpid(run->keeper, NULL, 0));
	}
	if (run->outcome)
		munmap(run->outcome, sizeof(*run->outcome));
	fd_close(&run->news_fd);
	g_free(run);
}

static char *describe_failure(const struct outcome *outcome)
{
	int status = outcome->wait_status;

	if (!outcome->is_complete)
		return g_strdup("was cut off, since the process that kept it was killed");
	if (WIFSIGNALED(status))
		return g_strdup_printf("was ended by signal %d (%s)", WTERMSIG(status),
				       strsignal(WTERMSIG(status)));
	if (WEXITSTATUS(status) == STATUS_NOT_FOUND)
		return g_strdup("failed with status 127: a program was not found. Check its name, "
				"and put ./ before one in this directory");
	if (WEXITSTATUS(status) == STATUS_NOT_EXECUTABLE)
		return g_strdup("failed with status 126: a file could not be executed");
	return g_strdup_printf("failed with status %d", WEXITSTATUS(status));
}

bool outcome_check(const struct outcome *outcome, const char *name, const char *command,
		   GError **error)
{
	if (outcome_is_success(outcome))
		return true;

	g_autofree char *word = shell_word(command), *failure = describe_failure(outcome);
	g_autofree char *messages = g_strchomp(g_strdup(outcome->messages));
	g_auto(GStrv) lines = g_strsplit(messages, "\n", 0);
	unsigned int count = g_strv_length(lines);

	error_set(error, FAILURE_OTHER, "%s (%s) %s.%s", name, word, failure,
		  count ? " Its standard error ends with:" : "");
	for (unsigned int i = count - MIN(count, QUOTED_LINES); i < count; i++)
		error_add_line(error, "  %s", lines[i]);
	return false;
}
