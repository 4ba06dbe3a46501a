/* Who we act for, and giving up what we do not need. */
#pragma once

#include <sys/capability.h>

#include "base/error.h"

struct user {
	uid_t uid;
	gid_t gid;
	char *name; /* NULL if the account database has no entry */
	char *home;
	GArray *groups; /* gid_t; NULL if there is no entry, or if we are that user already */
};

/* `name` is an account or a number. NULL means whoever ran sudo, or else ourselves. */
bool user_init(struct user *user, const char *name, GError **error);
void user_deinit(struct user *user);

/* Takes the user's ids and groups. Does nothing if they are ours already. */
bool user_become(const struct user *user, GError **error);

/* Likewise, with the user's variables, and with no capability that was handed to us. */
bool user_become_for_command(const struct user *user, GError **error);

/* Sets `*result` to that of `action`, 0 or -errno, run as `user` in a powerless child. */
bool user_try(const struct user *user, int (*action)(const char *path), const char *path,
	      int *result, GError **error);

bool has_capability(cap_value_t capability);

/* Fails unless we may load BPF programs and open perf events. */
bool privilege_check(GError **error);

/* Whether kernel.perf_event_paranoid is so high that only CAP_SYS_ADMIN may open an event. */
bool privilege_events_need_admin(void);

/* Drops all capabilities, unless we are root, whose commands would get them back anyway. */
bool privilege_keep_only_roots(GError **error);

/* Drops all capabilities but those that the broker uses. */
bool privilege_keep_for_broker(bool has_command, GError **error);

/* Becomes `user`, with no capabilities and no way to regain any, even as root. */
bool privilege_drop(const struct user *user, GError **error);
