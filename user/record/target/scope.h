/*
 * Targets as sets of processes, by names that every recorder in a PID namespace agrees on: a
 * process's family, a cgroup, a unit, a program, or everything.
 */
#pragma once

#include "record/target/targets.h"

/* The set that holds all others. */
#define SCOPE_EVERYTHING "all"

struct scope {
	char *realm;	       /* scopes of different realms never count the same code */
	GHashTable *own;       /* the names of the sets that are recorded */
	GHashTable *enclosing; /* of sets that are known to hold those, even while they are empty */
};

struct scope *scope_create(const struct targets *targets);
void scope_destroy(struct scope *scope);
DEFINE_AUTO_PTR(scope)

/* Adds to `names` those of all sets that hold one of the targets that run now. Takes privilege. */
void scope_add_current(const struct scope *scope, GHashTable *names);
