#include "process/relay.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define SIGNALLED_STATUS_BASE 128

static const int relayed[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2 };
static volatile sig_atomic_t receiver, caught;

struct relay {
	struct sigaction before[G_N_ELEMENTS(relayed)];
	pid_t receiver_before;
};

static void pass_on(int number, siginfo_t *sender, void *unused)
{
	int saved_errno = errno;

	caught = number;
	/* A terminal's keys have reached the child as well. */
	if (receiver && (sender->si_code != SI_KERNEL || number == SIGHUP))
		kill(receiver, number);
	errno = saved_errno;
}

struct relay *relay_create(pid_t child)
{
	const struct sigaction action = { .sa_sigaction = pass_on,
					  .sa_flags = SA_SIGINFO | SA_RESTART };
	struct relay *relay = g_new(struct relay, 1);

	relay->receiver_before = receiver;
	receiver = child;
	for (size_t i = 0; i < G_N_ELEMENTS(relayed); i++) {
		sigaction(relayed[i], NULL, &relay->before[i]);
		if (relay->before[i].sa_handler != SIG_IGN)
			sigaction(relayed[i], &action, NULL);
	}
	return relay;
}

void relay_destroy(struct relay *relay)
{
	if (!relay)
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(relayed); i++)
		sigaction(relayed[i], &relay->before[i], NULL);
	receiver = relay->receiver_before;
	g_free(relay);
}

int relay_caught(void)
{
	return caught;
}

int relay_exit_like(int wait_status)
{
	if (!WIFSIGNALED(wait_status))
		return WEXITSTATUS(wait_status);
	/* Our core would take the place of the one that matters. */
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	fflush(NULL);
	signal(WTERMSIG(wait_status), SIG_DFL);
	raise(WTERMSIG(wait_status));
	return SIGNALLED_STATUS_BASE + WTERMSIG(wait_status);
}
