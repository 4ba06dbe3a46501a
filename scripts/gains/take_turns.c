/*
 * Usage: take_turns SEED PROGRAM... -- ARGUMENT...
 *
 * Runs each PROGRAM with the same arguments, and prints a line of JSON for each: its CPU time, and
 * a digest of what it printed.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "turns.h"

#define TURN_NS 10000000

struct runner {
	const char *path;
	pid_t pid;
	int output;
	bool has_ended;
	struct rusage usage;
};

/* Returns once it has stopped or ended. */
static void await(struct runner *runner)
{
	int status;

	if (wait4(runner->pid, &status, WUNTRACED, &runner->usage) < 0)
		err(EXIT_FAILURE, "lost %s", runner->path);
	runner->has_ended = !WIFSTOPPED(status);
	if (runner->has_ended && status)
		errx(EXIT_FAILURE, "%s failed, with %s %d", runner->path,
		     WIFEXITED(status) ? "status" : "signal",
		     WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
}

static void start(struct runner *runner, char **arguments)
{
	runner->output = memfd_create("output", MFD_CLOEXEC);
	runner->pid = fork();
	if (runner->output < 0 || runner->pid < 0)
		err(EXIT_FAILURE, "cannot start %s", runner->path);
	if (runner->pid) {
		await(runner);
		return;
	}
	/* Or the shell's exit would hang up the whole job, for having a stopped process. */
	setsid();
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (!freopen("/dev/null", "r", stdin))
		err(EXIT_FAILURE, "cannot open /dev/null");
	dup2(runner->output, STDOUT_FILENO);
	raise(SIGSTOP);
	execv(runner->path, arguments);
	err(EXIT_FAILURE, "cannot run %s", runner->path);
}

static bool give_turn(void *player)
{
	struct runner *runner = player;

	kill(runner->pid, SIGCONT);
	nanosleep(&(struct timespec){ .tv_nsec = TURN_NS }, NULL);
	kill(runner->pid, SIGSTOP);
	await(runner);
	return !runner->has_ended;
}

static double seconds(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static void print_result(const struct runner *runner)
{
	g_autoptr(GMappedFile) output = g_mapped_file_new_from_fd(runner->output, false, NULL);

	if (!output || !g_mapped_file_get_length(output))
		errx(EXIT_FAILURE, "%s printed nothing, so its result cannot be checked",
		     runner->path);

	g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(output);
	g_autofree char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes);

	/* On a shared CPU, only the sum of user and system time is reliable. */
	turns_print_result(seconds(runner->usage.ru_utime) + seconds(runner->usage.ru_stime),
			   digest);
}

int main(int argc, char **argv)
{
	int count = 0;

	while (count + 2 < argc && strcmp(argv[count + 2], "--") != 0)
		count++;
	if (!count || count + 2 == argc)
		errx(2, "usage: take_turns SEED PROGRAM... -- ARGUMENT...");

	g_autofree struct runner *runners = g_new0(struct runner, count);
	char **arguments = &argv[count + 2];

	/* One name for all, since its length moves the stack. */
	arguments[0] = "program";
	turns_stay_on_this_cpu();
	for (int i = 0; i < count; i++) {
		runners[i].path = argv[i + 2];
		start(&runners[i], arguments);
	}
	turns_deal(argv[1], runners, sizeof(*runners), count, give_turn);
	for (int i = 0; i < count; i++)
		print_result(&runners[i]);
	return EXIT_SUCCESS;
}
