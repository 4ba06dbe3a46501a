/*
 * A traced process that has just executed a program, and has not yet run any of it. Its arguments
 * and environment still lie on its stack as the kernel put them there, so they can be changed.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/cleanup.h"
#include "base/error.h"

struct newborn {
	pid_t pid;
	const char *executed; /* the path that was given to exec, which may be a script's */
	char *program;	      /* the ELF file that runs, which may be that script's interpreter */
	char *directory;
	/* Both end with NULL. Whoever adds a string keeps it alive until newborn_write(). */
	GPtrArray *arguments;
	GPtrArray *environment;
	unsigned int
		name_index; /* of the argument that stands for `executed`; 0 but for a script */

	int memory;
	uint64_t stack_pointer;
	GString *stack;
	size_t auxiliary_offset; /* where in `stack` the auxiliary vector starts */
	size_t table_size;	 /* and ends */
};

/* NULL for a 32-bit process, for one that we may not read, and for one that has been killed. */
struct newborn *newborn_read(pid_t pid);
void newborn_destroy(struct newborn *newborn);
DEFINE_AUTO_PTR(newborn)

/* The value, or NULL. */
const char *newborn_variable(const struct newborn *newborn, const char *name);

/* `assignment` is NAME=VALUE. */
void newborn_assign(struct newborn *newborn, const char *assignment);

/* Whether the process finds at this absolute path what we do. In a sandbox, or as another user, it
 * may not. */
bool newborn_shares_file(const struct newborn *newborn, const char *path);

/* Gives the process its changed arguments and environment. */
bool newborn_write(struct newborn *newborn, GError **error);
