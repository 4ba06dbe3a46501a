/* The commands. Each takes the arguments from its own name on, and returns the exit status. */
#pragma once

#define EXIT_USAGE 2
#define EXIT_THRESHOLD 3

/* Takes the program's own arguments, and runs the command that they name. */
int command_run(int argc, char **argv);

int command_record(int argc, char **argv);
int command_export(int argc, char **argv);
int command_merge(int argc, char **argv);
int command_report(int argc, char **argv);
int command_diff(int argc, char **argv);
int command_doctor(int argc, char **argv);

/* Internal: the recorder's short-lived child, which reads DWARF. */
int command_refresh(int argc, char **argv);

/* Internal: the loop that `doctor --self-test` records. */
int command_loop(int argc, char **argv);

/* The command that `typed` is, or nearly is; else NULL. */
const char *command_nearest(const char *typed);
