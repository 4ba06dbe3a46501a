/*
 * A static C library knows only /etc/passwd and /etc/group. getent also knows the accounts of LDAP,
 * SSSD and systemd. The linker's --wrap sends our look-ups here.
 */
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>

#include "ask.h"

/* We may be privileged, so neither the caller's PATH nor the rest of its environment has a say. */
#define GETENT "/usr/bin/getent"

typeof(getpwnam) files_getpwnam __asm__("__real_getpwnam"), any_getpwnam __asm__("__wrap_getpwnam");
typeof(getpwuid) files_getpwuid __asm__("__real_getpwuid"), any_getpwuid __asm__("__wrap_getpwuid");
typeof(getgrouplist) files_getgrouplist __asm__("__real_getgrouplist"), any_getgrouplist
	__asm__("__wrap_getgrouplist");

/* NULL without an entry, and on a system without getent. */
static char *look_up(const char *database, const char *key)
{
	const char *const command[] = { GETENT, "--", database, key, NULL };
	g_autofree char *entry = NULL;

	return ask(command, (char *[]){ NULL }, &entry, NULL, NULL) && *entry
		       ? g_steal_pointer(&entry)
		       : NULL;
}

static struct passwd *look_up_account(const char *key)
{
	g_autofree char *entry = look_up("passwd", key);
	FILE *stream = entry ? fmemopen(entry, strlen(entry), "r") : NULL;

	if (!stream)
		return NULL;

	struct passwd *account = fgetpwent(stream);

	fclose(stream);
	return account;
}

struct passwd *any_getpwnam(const char *name)
{
	return files_getpwnam(name) ?: look_up_account(name);
}

struct passwd *any_getpwuid(uid_t uid)
{
	g_autofree char *number = g_strdup_printf("%u", uid);

	return files_getpwuid(uid) ?: look_up_account(number);
}

int any_getgrouplist(const char *name, gid_t primary, gid_t *groups, int *count)
{
	/* The name, and then the numbers of its groups. */
	g_autofree char *entry = look_up("initgroups", name);

	if (!entry || !g_str_has_prefix(entry, name))
		return files_getgrouplist(name, primary, groups, count);

	char *rest = entry + strlen(name);
	const int room = *count;

	*count = 0;
	for (gid_t group = primary;;) {
		char *number = rest;

		if (*count < room)
			groups[*count] = group;
		*count += !*count || group != primary;
		group = (gid_t)g_ascii_strtoull(number, &rest, 10);
		if (rest == number)
			return *count <= room ? *count : -1;
	}
}
