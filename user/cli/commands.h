/*
 * The commands. Each takes the arguments from its own name on, and returns the exit status. One
 * that sets an error has failed, whatever it returns: the error is printed, and decides the status.
 */
#pragma once

#include "base/error.h"

#define EXIT_USAGE 2
#define EXIT_THRESHOLD 3

typedef int command(int argc, char **argv, GError **error);

/* Takes the program's own arguments, and runs the command that they name. */
int command_run(int argc, char **argv);

command command_record;
command command_optimize;
command command_build;
command command_flags;
command command_export;
command command_merge;
command command_report;
command command_diff;
command command_doctor;
command command_bench;

/* Internal: the recorder's short-lived child, which reads DWARF. */
command command_refresh;

/* Internal: the loop that `doctor --self-test` records. */
command command_loop;

/* The command that `typed` is, or nearly is; else NULL. */
const char *command_nearest(const char *typed);
