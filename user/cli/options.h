/* Command lines: options in groups that several commands can share, --help, and usage errors. */
#pragma once

#include "base/option.h"

struct command_line {
	const char *command;  /* as in "spgo-bpf export" */
	const char *usage;    /* --help, above the options */
	const char *examples; /* and below them */
	const struct option_group *groups;
	option_setter *take_operand;
	void *operands; /* its field */
	/* Set to what follows `--`, if that is there. If NULL, those are operands too. */
	char ***program;
};

/* For --quiet. It has no field. */
option_setter set_quiet;

/*
 * Options and operands may be mixed, and a long option may be cut short. Fails with FAILURE_USAGE.
 * After --help or --version there is nothing more to do, and it returns false without an error.
 */
bool options_parse(const struct command_line *line, int argc, char **argv, GError **error);
