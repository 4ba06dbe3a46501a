/* Options as tables, which command lines and the library both read. */
#pragma once

#include <stddef.h>

#include "base/error.h"

/* Stores `text`, which is NULL for a flag. `option` names it in messages, as in "--since". */
typedef bool option_setter(const char *option, const char *text, void *field, GError **error);

struct option_row {
	const char *name;	/* without the dashes; NULL ends a table */
	const char *value_name; /* NULL for a flag */
	const char *help;	/* NULL for another spelling of the row before it */
	option_setter *set;
	size_t offset; /* of the setter's field in the group's target */
	char letter;
	const char *when_missing; /* says more than that the value is missing; may be NULL */
	const char *(*list_values)(void); /* for --help, before `help`; may be NULL */
};

struct option_group {
	const char *title; /* "" goes on with the group before, and NULL keeps it out of --help */
	const struct option_row *rows; /* NULL ends a list of groups */
	void *target;
};

bool option_set(const struct option_group *group, const struct option_row *row, const char *text,
		GError **error);

/* Sets a bool. */
option_setter set_flag;
/* Sets a const char *, to the argument itself. */
option_setter set_text;
/* Appends a copy to a GPtrArray * that frees it. */
option_setter append_text;
