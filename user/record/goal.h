/* --until-enough: when to draw the verdict, to run the command again, and to stop. */
#pragma once

#include "record/service/service.h"
#include "record/target/targets.h"

/* The recording stopped before it had enough. */
#define EXIT_NOT_ENOUGH 3

struct goal;

/* Just before the command's first run. The arguments must outlive it. */
struct goal *goal_create(struct service *service, const struct sampling *sampling,
			 struct targets *targets);
void goal_destroy(struct goal *goal);

/* When the next two have something to do, unless a run or a refresh ends first. */
uint64_t goal_due_ns(const struct goal *goal);

/* If so, drain the table and call goal_check(). That returns whether profiles are wanted now. */
bool goal_wants_check(const struct goal *goal);
bool goal_check(struct goal *goal);

/* Runs the command again if it is time to. False once the recording should stop. */
bool goal_pursue(struct goal *goal);

/* When a run of the command has been waited for, during the recording or after it. */
void goal_end_run(struct goal *goal);

/* The recording stops for a reason of the caller's. The first reason counts, but for a failure. */
void goal_stop(struct goal *goal, enum stop_reason reason);

/* After the last refresh: draws the final verdict. */
void goal_conclude(struct goal *goal);

/* At the very end: says why the recording stopped, and returns the exit status. */
int goal_report(struct goal *goal);
