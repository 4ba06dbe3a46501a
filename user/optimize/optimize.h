/* Build, record until there is enough, rebuild, and time both builds. */
#pragma once

#include "bench/bench.h"
#include "optimize/trainer.h"

struct optimize_options {
	const char *build; /* these two are for /bin/sh */
	const char *time;  /* NULL for the training command */
	bool adds_lto;	   /* to the optimized build */
	struct training training;
	struct bench_options bench;
};

/*
 * The result is what `optimize --json` prints, and the caller releases it. A failure names its
 * step, and what the build's tree holds now. A signal is such a failure: see relay_caught().
 */
bool optimize_run(const struct optimize_options *options, const struct listener *listener,
		  json_t **result, GError **error);

GString *optimize_as_text(const json_t *result);
