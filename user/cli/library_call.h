/* The commands that are only a command line in front of libspgo. */
#pragma once

#include "cli/options.h"
#include "spgo.h"

/* A handle whose messages go to standard error. */
struct spgo *library_create(void);

/*
 * Gives the options to spgo_set(), the operands to spgo_add_input(), and then -o, or NULL, to
 * `finish`. The callbacks in `line` are not used. Returns the exit status.
 */
int library_run(const struct command_line *line, int argc, char **argv,
		enum spgo_status (*finish)(struct spgo *spgo, const char *output));

/* The long name of the option with this id, or NULL. */
const char *option_name(const struct cli_option *options, int id);
