#include "bench/saving.h"

#include <glib.h>
#include <math.h>

/*
 * Stopping when the result looks settled favours runs whose scatter was small by luck, and rounds
 * are not quite independent. Aiming at 1 miss in 100 leaves room for both within the promised 5.
 */
#define CHANCE_OF_MISS 0.01

/*
 * What differs alike in every round shows in no scatter, such as where in memory the pages of two
 * copies of one file lie. The interval allows this much for it, so less scatter is of little use.
 */
#define RESOLUTION 0.005

/* A difference is known well enough once it is so many times its uncertainty. */
#define CLEAR_FACTOR 4

#define SHORTEST_SECONDS 1e-6
#define MOST_DEGREES 1000

void ratios_add(struct ratios *ratios, double baseline_seconds, double seconds)
{
	double value =
		log(fmax(seconds, SHORTEST_SECONDS) / fmax(baseline_seconds, SHORTEST_SECONDS));
	double step = value - ratios->mean;

	ratios->mean += step / ++ratios->count;
	ratios->squared_deviations += step * (value - ratios->mean);
}

/* The chance that |t| < sqrt(degrees) tan(angle), which is a finite series for whole degrees. */
static double student_within(double angle, unsigned int degrees)
{
	double cosine = cos(angle), term = degrees % 2 ? cosine : 1, sum = 0;

	for (unsigned int power = degrees % 2; power + 2 <= degrees; power += 2) {
		sum += term;
		term *= cosine * cosine * (power + 1) / (power + 2);
	}
	return degrees % 2 ? (angle + sin(angle) * sum) / G_PI_2 : sin(angle) * sum;
}

double student_bound(double chance, unsigned int degrees)
{
	double low = 0, high = G_PI_2;

	degrees = MIN(degrees, MOST_DEGREES);
	while (high - low > 1e-9) {
		double middle = (low + high) / 2;

		if (student_within(middle, degrees) < 1 - chance)
			low = middle;
		else
			high = middle;
	}
	return sqrt(degrees) * tan(high);
}

struct saving saving_estimate(const struct ratios *ratios, unsigned int comparisons)
{
	struct saving saving = { -100 * expm1(ratios->mean), NAN };

	if (ratios->count < 2)
		return saving;

	unsigned int degrees = ratios->count - 1;
	double scatter = student_bound(CHANCE_OF_MISS / comparisons, degrees) *
			 sqrt(ratios->squared_deviations / degrees / ratios->count);

	/* In percent the interval is lopsided, and this is its longer side. */
	saving.interval_percent = 100 * exp(ratios->mean) * expm1(hypot(scatter, RESOLUTION));
	saving.is_told_apart = fabs(saving.percent) > saving.interval_percent;
	saving.is_settled = ratios->count >= SAVING_LEAST_ROUNDS &&
			    scatter <= fmax(RESOLUTION, fabs(ratios->mean) / CLEAR_FACTOR) &&
			    (saving.is_told_apart || scatter <= RESOLUTION);
	return saving;
}
