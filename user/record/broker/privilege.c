#include "record/broker/privilege.h"

#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/sysfs.h"
#include "process/fork.h"

#define LONGEST_MESSAGE 1024

static bool parse_id(const char *text, uint32_t *id)
{
	guint64 number;

	if (!text || !g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX - 1, &number, NULL))
		return false;
	*id = number;
	return true;
}

static GArray *groups_of(const char *name, gid_t primary)
{
	GArray *groups = array_create(gid_t);
	int count = NGROUPS_MAX;

	g_array_set_size(groups, count);
	getgrouplist(name, primary, &g_array_index(groups, gid_t, 0), &count);
	return g_array_set_size(groups, MIN(count, NGROUPS_MAX));
}

bool user_init(struct user *user, const char *name, GError **error)
{
	const struct passwd *account = name ? getpwnam(name) : NULL;
	uid_t uid = geteuid();
	gid_t gid = getegid();

	if (name) {
		if (!account && !parse_id(name, &uid))
			return fail_with(
				error,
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
		.groups = account && uid != geteuid() ? groups_of(account->pw_name, gid) : NULL,
	};
	return true;
}

void user_deinit(struct user *user)
{
	g_free(user->name);
	g_free(user->home);
	g_clear_pointer(&user->groups, g_array_unref);
}

bool user_become(const struct user *user, GError **error)
{
	if (user->uid == geteuid())
		return true;

	const GArray *groups = user->groups;

	if ((groups ? setgroups(groups->len, (void *)groups->data) : setgroups(0, NULL)) < 0 ||
	    setgid(user->gid) < 0 || setuid(user->uid) < 0)
		return fail_with(error,
				 "cannot become user %u: %m. Run as root, or leave out --user.",
				 user->uid);
	return true;
}

bool user_become_for_command(const struct user *user, GError **error)
{
	if (user->uid != geteuid() && user->name) {
		setenv("HOME", user->home, true);
		setenv("USER", user->name, true);
		setenv("LOGNAME", user->name, true);
	}
	prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0);
	return user_become(user, error);
}

bool user_try(const struct user *user, int (*action)(const char *path), const char *path,
	      int *result, GError **error)
{
	g_autoptr(GError) cause = NULL;
	auto_fd int socket = -1;
	char message[LONGEST_MESSAGE + 1] = { 0 };
	int status;
	pid_t pid;

	if (!fork_with_socket(&pid, &socket, error))
		return false;
	if (!pid) {
		if (privilege_drop(user, &cause))
			_exit(-action(path));
		send(socket, cause->message, strlen(cause->message), MSG_NOSIGNAL);
		_exit(ECANCELED);
	}
	*result = TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0 || !WIFEXITED(status)
			  ? -EINTR
			  : -WEXITSTATUS(status);
	return recv(socket, message, LONGEST_MESSAGE, MSG_DONTWAIT) <= 0 ||
	       fail_with(error, "%s", message);
}

bool has_capability(cap_value_t capability)
{
	cap_t ours = cap_get_proc();
	cap_flag_value_t held = CAP_CLEAR;

	cap_get_flag(ours, capability, CAP_EFFECTIVE, &held);
	cap_free(ours);
	return held == CAP_SET;
}

bool privilege_check(GError **error)
{
	if (has_capability(CAP_SYS_ADMIN) ||
	    (has_capability(CAP_BPF) && has_capability(CAP_PERFMON)))
		return true;
	return fail_with(error, "recording takes privilege that this process lacks. Run it with "
				"sudo, or give it the capabilities CAP_BPF and CAP_PERFMON.");
}

bool privilege_events_need_admin(void)
{
	/* Levels above 2 are a patch of Debian's and Ubuntu's. */
	return sysfs_number(0, "/proc/sys/kernel/perf_event_paranoid") > 2;
}

static bool keep_only(const cap_value_t *wanted, size_t count, GError **error)
{
	cap_t kept = cap_init();

	for (size_t i = 0; i < count; i++) {
		if (!has_capability(wanted[i]))
			continue;
		cap_set_flag(kept, CAP_PERMITTED, 1, &wanted[i], CAP_SET);
		cap_set_flag(kept, CAP_EFFECTIVE, 1, &wanted[i], CAP_SET);
	}

	/* Without no_new_privs, root would get everything back at its next exec. */
	bool ok =
		(!cap_set_proc(kept) && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)) ||
		fail_with(
			error,
			"cannot give up capabilities: %m. Let the sandbox allow capset and prctl.");

	cap_free(kept);
	return ok;
}

bool privilege_keep_only_roots(GError **error)
{
	return !geteuid() || keep_only(NULL, 0, error);
}

bool privilege_keep_for_broker(bool has_command, GError **error)
{
	cap_value_t wanted[6] = { CAP_PERFMON, CAP_SYS_PTRACE, CAP_DAC_READ_SEARCH,
				  CAP_CHECKPOINT_RESTORE };
	size_t count = 4;

	if (has_command)
		wanted[count++] = CAP_KILL;
	if (privilege_events_need_admin() || !has_capability(CAP_PERFMON))
		wanted[count++] = CAP_SYS_ADMIN;
	return keep_only(wanted, count, error);
}

bool privilege_drop(const struct user *user, GError **error)
{
	bool ok = user_become(user, error) && keep_only(NULL, 0, error);

	/* The user's other processes, and our child that reads DWARF, must not reach the broker. */
	prctl(PR_SET_DUMPABLE, 0);
	return ok;
}
