#include "record/broker/privilege.h"

#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "base/sysfs.h"
#include "record/broker/fork.h"

static bool parse_id(const char *text, uint32_t *id)
{
	guint64 number;

	if (!text || !g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX - 1, &number, NULL))
		return false;
	*id = number;
	return true;
}

int user_init(struct user *user, const char *name)
{
	const struct passwd *account = name ? getpwnam(name) : NULL;
	uid_t uid = geteuid();
	gid_t gid = getegid();

	if (name) {
		if (!account && !parse_id(name, &uid))
			return log_error(
				-ENOENT,
				"there is no user '%s'. Give --user an account's name or number.",
				name);
		account = account ?: getpwuid(uid);
		uid = account ? account->pw_uid : uid;
		gid = account ? account->pw_gid : uid;
	} else {
		if (!uid && parse_id(getenv("SUDO_UID"), &uid))
			parse_id(getenv("SUDO_GID"), &gid);
		account = getpwuid(uid);
	}
	*user = (struct user){
		.uid = uid,
		.gid = gid,
		.name = account ? g_strdup(account->pw_name) : NULL,
		.home = account ? g_strdup(account->pw_dir) : NULL,
	};
	return 0;
}

void user_deinit(struct user *user)
{
	g_free(user->name);
	g_free(user->home);
}

int user_become(const struct user *user)
{
	if (user->uid == geteuid())
		return 0;
	if ((user->name ? initgroups(user->name, user->gid) : setgroups(0, NULL)) < 0 ||
	    setgid(user->gid) < 0 || setuid(user->uid) < 0)
		return log_error(-errno,
				 "cannot become user %u: %m. Run as root, or leave out --user.",
				 user->uid);
	return 0;
}

int user_try(const struct user *user, int (*action)(const char *path), const char *path)
{
	auto_fd int socket = -1;
	pid_t pid = fork_with_socket(&socket);
	int status;

	if (pid < 0)
		return -ECANCELED;
	if (!pid)
		_exit(privilege_drop(user) ? ECANCELED : -action(path));
	if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0 || !WIFEXITED(status))
		return -EINTR;
	return -WEXITSTATUS(status);
}

static bool has_capability(cap_value_t capability)
{
	cap_t ours = cap_get_proc();
	cap_flag_value_t held = CAP_CLEAR;

	cap_get_flag(ours, capability, CAP_EFFECTIVE, &held);
	cap_free(ours);
	return held == CAP_SET;
}

int privilege_check(void)
{
	if (has_capability(CAP_SYS_ADMIN) ||
	    (has_capability(CAP_BPF) && has_capability(CAP_PERFMON)))
		return 0;
	return log_error(-EPERM, "recording takes privilege that this process lacks. Run it with "
				 "sudo, or give it the capabilities CAP_BPF and CAP_PERFMON.");
}

bool privilege_events_need_admin(void)
{
	/* Levels above 2 are a patch of Debian's and Ubuntu's. */
	return sysfs_number(0, "/proc/sys/kernel/perf_event_paranoid") > 2;
}

static int keep_only(const cap_value_t *wanted, size_t count)
{
	cap_t kept = cap_init();

	for (size_t i = 0; i < count; i++) {
		if (!has_capability(wanted[i]))
			continue;
		cap_set_flag(kept, CAP_PERMITTED, 1, &wanted[i], CAP_SET);
		cap_set_flag(kept, CAP_EFFECTIVE, 1, &wanted[i], CAP_SET);
	}

	/* Without no_new_privs, root would get everything back at its next exec. */
	int error =
		cap_set_proc(kept) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ? -errno : 0;

	cap_free(kept);
	if (error)
		return log_error(
			error,
			"cannot give up capabilities: %s. Let the sandbox allow capset and prctl.",
			g_strerror(-error));
	return 0;
}

int privilege_keep_for_broker(bool has_command)
{
	cap_value_t wanted[6] = { CAP_PERFMON, CAP_SYS_PTRACE, CAP_DAC_READ_SEARCH,
				  CAP_CHECKPOINT_RESTORE };
	size_t count = 4;

	if (has_command)
		wanted[count++] = CAP_KILL;
	if (privilege_events_need_admin() || !has_capability(CAP_PERFMON))
		wanted[count++] = CAP_SYS_ADMIN;
	return keep_only(wanted, count);
}

int privilege_drop(const struct user *user)
{
	int error = user_become(user) ?: keep_only(NULL, 0);

	/* The user's other processes, and our child that reads DWARF, must not reach the broker. */
	prctl(PR_SET_DUMPABLE, 0);
	return error;
}
