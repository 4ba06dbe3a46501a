/* A child that does one job for the recorder, under limits, and answers with a JSON object. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#define CHILD_TIME_LIMIT_SECONDS 600
#define CHILD_MEMORY_LIMIT_GIB 8ULL

/* The child finds the descriptors that it is given from here on. */
#define CHILD_FIRST_FD 3
#define CHILD_MAX_FDS 3

struct child {
	GPid pid;
	int report_fd; /* to poll for input; -1 unless it runs */
	GString *report;
	uint64_t deadline_ns;
};

#define CHILD_NONE ((struct child){ .report_fd = -1 })

struct child_result {
	json_t *report;	     /* the caller's; NULL if the child gave none */
	const char *failure; /* why not, in a few words */
	uint64_t cpu_time_ns;
};

/* Runs `spgo-bpf NAME JOB`. It ends when we do, however that is. */
bool child_start(struct child *child, const char *name, const json_t *job, const int *fds,
		 size_t fd_count, GError **error);

/* Reads what has come, without waiting. True, and fills in `result`, once the child has ended. */
bool child_step(struct child *child, struct child_result *result);

/* Ends it, if it runs. */
void child_deinit(struct child *child);
