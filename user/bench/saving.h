/* How much CPU time one command saves against another, from rounds in which both ran. */
#pragma once

#include <stdbool.h>

/* With fewer rounds, the scatter is too uncertain to stop by. */
#define SAVING_LEAST_ROUNDS 6

/* The logarithms of the rounds' ratios. It starts as all zero. */
struct ratios {
	unsigned int count;
	double mean;
	double squared_deviations;
};

struct saving {
	double percent;
	double interval_percent; /* half the width; NAN after one round */
	bool is_told_apart;	 /* the interval leaves out 0 */
	bool is_settled;	 /* more rounds would add little */
};

void ratios_add(struct ratios *ratios, double baseline_seconds, double seconds);

/*
 * The intervals of all the `comparisons` hold together at least 95 times in 100, even for a caller
 * who looks after each round and stops once they are settled.
 */
struct saving saving_estimate(const struct ratios *ratios, unsigned int comparisons);

/* The value that Student's t exceeds, in either direction, with this chance. */
double student_bound(double chance, unsigned int degrees);
