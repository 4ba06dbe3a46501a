/* The program that --exe names. BPF knows it by its path, so its links must be followed for it. */
#pragma once

#include "record/broker/broker.h"
#include "record/target/membership.h"

struct program_target {
	char *path;	 /* absolute */
	char *real_path; /* without links, when it last existed; or NULL */
};

/* `typed` is as the user gave it. */
bool program_target_create(const char *typed, struct program_target **target, GError **error);
void program_target_destroy(struct program_target *target);

/* Makes members of the processes that run it, now and later. Returns whether any does now. */
bool program_target_start(struct program_target *target, struct broker *broker,
			  struct membership *membership);

/* Does that again if its links now lead elsewhere. */
void program_target_update(struct program_target *target, struct broker *broker,
			   struct membership *membership);
