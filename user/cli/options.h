/* Command lines: options in groups that several commands can share, --help, and usage errors. */
#pragma once

#include <stdbool.h>

/* The id of an option that has no letter is this or more. It need only be unique in its group. */
#define OPTION_LONG_ONLY 256

struct cli_option {
	const char *name;
	int id;			  /* its letter, if it has one */
	const char *value_name;	  /* NULL for a flag */
	const char *help;	  /* NULL for another spelling of the option before it */
	const char *when_missing; /* says more than that the value is missing; may be NULL */
};

struct option_group {
	const char *title;		  /* NULL keeps the group out of --help */
	const struct cli_option *options; /* up to one without a name */
	/* Logs why it fails. `value` is an argument of the program's, or NULL for a flag. */
	int (*take)(void *context, int id, char *value);
	void *context;
};

struct command_line {
	const char *command;		   /* as in "spgo-bpf export" */
	const char *usage;		   /* --help, above the options */
	const char *examples;		   /* and below them */
	const struct option_group *groups; /* up to one without options */
	int (*take_operand)(void *context, char *operand);
	void *context;
	/* Set to what follows `--`, if that is there. If NULL, those are operands too. */
	char ***program;
};

/*
 * Options and operands may be mixed, and a long option may be cut short. Returns 1 after --help or
 * --version, and logs why it fails.
 */
int options_parse(const struct command_line *line, int argc, char **argv);

/* The exit status, when options_parse() or a check after it did not return 0. */
int options_exit_status(int outcome);
