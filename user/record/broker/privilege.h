/* Who we act for, and giving up what we do not need. Functions that can fail log why. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct user {
	uid_t uid;
	gid_t gid;
	char *name; /* NULL if the account database has no entry */
	char *home;
};

/* `name` is an account or a number. NULL means whoever ran sudo, or else ourselves. */
int user_init(struct user *user, const char *name);
void user_deinit(struct user *user);

/* Takes the user's ids and groups. Does nothing if they are ours already. */
int user_become(const struct user *user);

/*
 * The result of `action`, 0 or -errno, in a child that is `user` and has no capabilities. Only
 * -ECANCELED has been logged: there could be no such child.
 */
int user_try(const struct user *user, int (*action)(const char *path), const char *path);

/* Fails unless we may load BPF programs and open perf events. */
int privilege_check(void);

/* Whether kernel.perf_event_paranoid is so high that only CAP_SYS_ADMIN may open an event. */
bool privilege_events_need_admin(void);

/* Drops all capabilities but those that the broker uses. */
int privilege_keep_for_broker(bool has_command);

/* Becomes `user`, with no capabilities and no way to regain any, even as root. */
int privilege_drop(const struct user *user);
