#include "optimize/trainer.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/json.h"
#include "bench/session.h"
#include "process/fork.h"
#include "process/relay.h"
#include "record/broker/privilege.h"
#include "store/store.h"

/* Nobody is served by the training run, so it may pay a sixth of its time to be done sooner. */
#define TRAINING_HZ "2000"

#define POLL_NS (100 * NS_PER_MS)
#define RUN_PATIENCE_NS (3 * NS_PER_SECOND)
#define PASSES_PER_SIGNAL 20

struct trainer {
	const struct training *training;
	pid_t pid; /* 0 once it has ended */
	int gate;
};

static G_NORETURN void become_recorder(const struct training *training, int gate)
{
	GStrvBuilder *words = g_strv_builder_new();
	int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
	char go;

	g_strv_builder_add_many(
		words, "spgo-bpf", "record", "--until-enough", "--" OPTION_NO_ADVICE,
		"--frequency=" TRAINING_HZ, g_strconcat("--output=", training->directory, NULL),
		g_strdup_printf("--duration=%.3f", in_seconds(training->limit_ns)), NULL);
	if (training->is_quiet)
		g_strv_builder_add(words, "--quiet");
	g_strv_builder_add_many(words, "--", "/bin/sh", "-c", "--", training->command, NULL);
	/* The command runs many times, so it cannot have our input, and would flood our output. */
	if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) == 1 && nothing >= 0 &&
	    dup2(nothing, STDIN_FILENO) >= 0 && dup2(nothing, STDOUT_FILENO) >= 0)
		execv("/proc/self/exe", g_strv_builder_end(words));
	_exit(EXIT_FAILURE);
}

static bool give_up_privilege(GError **error)
{
	struct user user;

	if (!user_init(&user, NULL, error))
		return false;

	bool ok = user_become_for_command(&user, error) && privilege_keep_only_roots(error);

	user_deinit(&user);
	return ok;
}

bool trainer_create(const struct training *training, struct trainer **result, GError **error)
{
	auto_ptr(trainer) trainer = g_new(struct trainer, 1);

	*trainer = (struct trainer){ training, .gate = -1 };
	if (!privilege_check(error) || !fork_with_socket(&trainer->pid, &trainer->gate, error))
		return false;
	if (!trainer->pid)
		become_recorder(training, trainer->gate);
	if (!give_up_privilege(error))
		return false;
	*result = g_steal_pointer(&trainer);
	return true;
}

void trainer_destroy(struct trainer *trainer)
{
	if (!trainer)
		return;
	if (trainer->pid) {
		shutdown(trainer->gate, SHUT_RDWR);
		TEMP_FAILURE_RETRY(waitpid(trainer->pid, NULL, 0));
	}
	fd_close(&trainer->gate);
	g_free(trainer);
}

static json_t *read_status(const struct training *training)
{
	auto_ptr(store) store = store_create(training->directory, NULL);
	g_autofree char *path = store_path(store, STORE_TOP, LATEST_STATUS, NULL);

	return json_load_file(path, 0, NULL);
}

/* The recorder has given the details. */
static bool explain(const json_t *goal, GError **error)
{
	const char *reason = text_at(goal, "reason") ?: "";

	if (!strcmp(reason, "command_failed"))
		return fail_with(error,
				 "the training command failed with exit status %.0f. Mend --train, "
				 "and try it on its own first.",
				 number_at(goal, "command_status"));
	if (!strcmp(reason, "idle"))
		return fail_with(error, "the training command does next to nothing. Give --train a "
					"command that keeps the program busy.");
	if (!strcmp(reason, "no_profile"))
		return fail_with(error,
				 "the training command gives no profile. Give --train a command "
				 "that keeps the program busy which --build makes. The build must "
				 "not strip it.");
	return fail_with(error, "the recorder stopped, for the reason above.");
}

static const json_t *goal_in(const json_t *status, const json_t *earlier_status)
{
	return json_equal(earlier_status, status) ? NULL : json_object_get(status, "until_enough");
}

/*
 * The recorder would wait for a run that never ends, after it has stopped recording. If so, this
 * returns its status from before we ended it, and otherwise NULL.
 */
static json_t *await_recorder(const struct trainer *trainer, const json_t *earlier_status)
{
	unsigned int patience = RUN_PATIENCE_NS / POLL_NS;
	json_t *last = NULL;

	while (!waitpid(trainer->pid, NULL, WNOHANG)) {
		json_auto_t *status = read_status(trainer->training);

		if (!last && !g_strcmp0(text_at(status, "state"), "finished") &&
		    goal_in(status, earlier_status) && !--patience) {
			last = json_incref(status);
			kill(trainer->pid, SIGTERM);
		}
		g_usleep(POLL_NS / NS_PER_US);
	}
	return last;
}

/* A shell that is ended leaves its children behind, and they have become ours. */
static void end_orphans(void)
{
	for (int pass = 0; pass < 2 * PASSES_PER_SIGNAL; pass++) {
		pid_t ended;

		while ((ended = waitpid(-1, NULL, WNOHANG)) > 0)
			continue;
		if (ended < 0)
			return;
		session_signal(getpid(), pass < PASSES_PER_SIGNAL ? SIGTERM : SIGKILL);
		g_usleep(POLL_NS / NS_PER_US);
	}
}

bool trainer_run(struct trainer *trainer, struct training_result *result, GError **error)
{
	json_auto_t *before = read_status(trainer->training);
	auto_ptr(relay) relay = relay_create(trainer->pid);

	prctl(PR_SET_CHILD_SUBREAPER, 1);
	send(trainer->gate, "", 1, MSG_NOSIGNAL);

	json_auto_t *cut_off = await_recorder(trainer, before);

	if (cut_off || relay_caught())
		end_orphans();
	prctl(PR_SET_CHILD_SUBREAPER, 0);
	trainer->pid = 0;

	json_auto_t *status = json_incref(cut_off) ?: read_status(trainer->training);
	const json_t *goal = goal_in(status, before);
	const char *reason = text_at(goal, "reason");

	if (g_strcmp0(reason, "enough") && g_strcmp0(reason, "duration"))
		return explain(goal, error);
	*result =
		(struct training_result){ is_true_at(goal, "enough"), number_at(goal, "samples") };
	return true;
}
