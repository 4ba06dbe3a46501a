/* Giving each run of a command the standard input that the first one had. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct standard_input {
	off_t first_offset; /* -1 unless it is a file */
	bool is_pipe;
	bool had_data;
	bool has_warned;
};

/* Before the first run. */
struct standard_input standard_input_note(void);

/* Before each later one. False if it is a pipe whose data the runs so far have used up. */
bool standard_input_renew(struct standard_input *input);
