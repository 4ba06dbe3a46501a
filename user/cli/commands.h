/* The commands. Each takes the arguments from its own name on, and returns the exit status. */
#pragma once

#define EXIT_USAGE 2

int command_record(int argc, char **argv);
int command_export(int argc, char **argv);
int command_merge(int argc, char **argv);

/* Internal: the recorder's short-lived child, which reads DWARF. */
int command_refresh(int argc, char **argv);
