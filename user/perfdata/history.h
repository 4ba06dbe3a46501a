/* The recorded processes over time: from (pid, time) to an address space. */
#pragma once

#include "perfdata/layout.h"
#include "perfdata/space.h"

enum change_kind {
	CHANGE_MAP,
	CHANGE_FORK,
	CHANGE_EXEC,
	CHANGE_THREAD_START,
	CHANGE_THREAD_EXIT,
};

struct change {
	enum change_kind kind;
	uint32_t pid;
	uint32_t tid;
	uint32_t parent_pid; /* for CHANGE_FORK */
	uint64_t time_ns;
	struct mapping mapping; /* for CHANGE_MAP */
};

/* An address space as it stood from one change until the next. */
struct view {
	const struct space *space;
	uint64_t since_ns;
};

/* Has every mapping of an input that does not always tell which process had it. */
#define ANY_PROCESS (UINT32_MAX - 1)

struct history *history_create(void);
void history_destroy(struct history *history);

/* Takes changes in any order. */
bool history_note(struct history *history, const struct change *change, GError **error);

/* Applies the changes up to that time, all of which have been noted. */
bool history_advance(struct history *history, uint64_t time_ns, GError **error);

/* False if the process is not known at that time. The view is valid until history_forget(). */
bool history_find(const struct history *history, uint32_t pid, uint64_t time_ns, struct view *view);

/* Whether a file has been mapped over another one, in any process. */
bool history_has_replaced_a_file(const struct history *history);

/* Whether enough has happened since the last history_forget() to pay for another. */
bool history_wants_to_forget(const struct history *history);
void history_forget(struct history *history, uint64_t before_ns);
