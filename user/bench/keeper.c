#include "bench/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/clock.h"
#include "bench/session.h"

/* For processes that outlast the shell to end by themselves, and then to obey SIGTERM. */
#define LINGER_NS NS_PER_SECOND
#define GRACE_NS NS_PER_SECOND
/* Each death can hand us more orphans. One that we may not signal never goes. */
#define KILL_PASSES 250
#define KILL_PASS_NS (20 * NS_PER_MS)

enum source {
	SOURCE_SIGNALS,
	SOURCE_OUTPUT,
	SOURCE_MESSAGES,
	SOURCE_WATCH,
	SOURCE_COUNT,
};

struct keeper {
	struct outcome *outcome;
	struct pollfd sources[SOURCE_COUNT];
	XXH3_state_t *digest;
	struct watch watch;
	pid_t shell; /* 0 once it has ended */
	bool is_cancelled;
};

/* Returns an errno. Unlike fork(), this does not charge the shell for dropping our memory. */
static int spawn_shell(const char *command, int output_fd, int messages_fd, pid_t *shell)
{
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	sigset_t none, all;

	sigemptyset(&none);
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	/* In a group of its own, its `kill 0` spares us. */
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
						      POSIX_SPAWN_SETPGROUP);
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, output_fd, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&files, messages_fd, STDERR_FILENO);
	posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	return posix_spawn(shell, "/bin/sh", &files, &attributes,
			   (char *[]){ "sh", "-c", "--", (char *)command, NULL }, environ);
}

/* Returns an errno. */
static int start(struct keeper *keeper, const struct keeper_task *task)
{
	int output[2], messages[2];
	sigset_t heard;

	sigemptyset(&heard);
	sigaddset(&heard, SIGCHLD);
	sigaddset(&heard, SIGTERM);

	int signals = signalfd(-1, &heard, SFD_CLOEXEC);

	keeper->digest = XXH3_createState();
	if (signals < 0 || !keeper->digest || signal(SIGCHLD, SIG_DFL) == SIG_ERR || setsid() < 0 ||
	    prctl(PR_SET_CHILD_SUBREAPER, 1) || prctl(PR_SET_PDEATHSIG, SIGTERM) ||
	    pipe2(output, O_CLOEXEC) || pipe2(messages, O_CLOEXEC))
		return errno;
	if (getppid() != task->parent)
		return ESRCH;
	/* Whoever kills spgo-bpf by its name should leave us to tidy up. */
	prctl(PR_SET_NAME, "bench-keeper");
	XXH3_64bits_reset(keeper->digest);
	if (task->is_watched)
		watch_start(&keeper->watch);
	keeper->sources[SOURCE_SIGNALS] = (struct pollfd){ signals, POLLIN };
	keeper->sources[SOURCE_OUTPUT] = (struct pollfd){ output[0], POLLIN };
	keeper->sources[SOURCE_MESSAGES] = (struct pollfd){ messages[0], POLLIN };
	keeper->sources[SOURCE_WATCH] = (struct pollfd){ keeper->watch.fd, POLLIN };

	/* The writing ends stay open here, so the pipes are readable only when they hold bytes. */
	return spawn_shell(task->command, output[1], messages[1], &keeper->shell);
}

static void keep_end_of_messages(char *messages, const char *bytes, size_t size)
{
	size_t added = MIN(size, MESSAGES_SIZE - 1), length = strlen(messages);
	size_t kept = MIN(length, MESSAGES_SIZE - 1 - added);

	memmove(messages, messages + length - kept, kept);
	for (const char *byte = bytes + size - added; byte < bytes + size; byte++)
		messages[kept++] = *byte ?: ' ';
	messages[kept] = '\0';
}

static void take_from(struct keeper *keeper, enum source source)
{
	static union {
		char bytes[1 << 16];
		struct signalfd_siginfo signal;
	} got;
	ssize_t size = read(keeper->sources[source].fd, &got,
			    source == SOURCE_SIGNALS ? sizeof(got.signal) : sizeof(got));

	if (size <= 0)
		return;
	if (source == SOURCE_SIGNALS) {
		keeper->is_cancelled |= got.signal.ssi_signo == SIGTERM;
	} else if (source == SOURCE_MESSAGES) {
		keep_end_of_messages(keeper->outcome->messages, got.bytes, size);
	} else {
		XXH3_64bits_update(keeper->digest, got.bytes, size);
		keeper->outcome->output_bytes += size;
	}
}

/* False if nothing happened in time. */
static bool serve(struct keeper *keeper, int timeout_ms)
{
	if (poll(keeper->sources, SOURCE_COUNT, timeout_ms) <= 0)
		return false;
	for (enum source source = 0; source < SOURCE_WATCH; source++) {
		if (keeper->sources[source].revents)
			take_from(keeper, source);
	}
	if (keeper->sources[SOURCE_WATCH].revents)
		watch_serve(&keeper->watch);
	return true;
}

/* True if no child is left. */
static bool reap(struct keeper *keeper)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		if (pid == keeper->shell) {
			keeper->outcome->wait_status = status;
			keeper->shell = 0;
		}
	}
	return pid < 0;
}

static bool await_all(struct keeper *keeper, uint64_t patience_ns)
{
	for (uint64_t end_ns = monotonic_ns() + patience_ns; !reap(keeper);) {
		if (monotonic_ns() >= end_ns)
			return false;
		serve(keeper, KILL_PASS_NS / NS_PER_MS);
	}
	return true;
}

static void end_all(struct keeper *keeper)
{
	session_signal(getpid(), SIGTERM);
	session_signal(getpid(), SIGCONT);
	if (await_all(keeper, GRACE_NS))
		return;
	for (int pass = 0; pass < KILL_PASSES; pass++) {
		session_signal(getpid(), SIGKILL);
		if (await_all(keeper, KILL_PASS_NS))
			return;
	}
}

static void complete_outcome(struct keeper *keeper)
{
	struct outcome *outcome = keeper->outcome;
	struct rusage usage;

	/* What the pipes still hold. A writer that could not be ended must not keep us. */
	for (uint64_t end_ns = monotonic_ns() + GRACE_NS; serve(keeper, 0);) {
		if (outcome->had_leftovers && monotonic_ns() >= end_ns)
			break;
	}
	getrusage(RUSAGE_CHILDREN, &usage);
	/* The kernel splits the two by sampling, and only their sum is exact. */
	outcome->cpu_seconds = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
			       (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
	outcome->output_digest = XXH3_64bits_digest(keeper->digest);
	watch_finish(&keeper->watch);
	memcpy(outcome->finding, keeper->watch.finding, sizeof(outcome->finding));
	outcome->is_complete = !keeper->is_cancelled;
}

void keeper_main(const struct keeper_task *task)
{
	struct keeper keeper = { task->outcome, .watch.fd = -1 };

	task->outcome->start_errno = start(&keeper, task);
	if (task->outcome->start_errno)
		_exit(1);
	keeper.is_cancelled = write(task->news_fd, "", 1) != 1;
	while (keeper.shell && !keeper.is_cancelled) {
		serve(&keeper, -1);
		reap(&keeper);
	}
	task->outcome->had_leftovers = keeper.is_cancelled || !await_all(&keeper, LINGER_NS);
	if (task->outcome->had_leftovers)
		end_all(&keeper);
	complete_outcome(&keeper);
	_exit(0);
}
