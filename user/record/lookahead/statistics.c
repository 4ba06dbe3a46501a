#include "record/lookahead/statistics.h"

const char *walk_end_name(enum walk_end end)
{
	static const char *const names[WALK_ENDS] = {
		[WALK_FULL_DEPTH] = "full_depth",
		[WALK_UNKNOWN_CONDITION] = "unknown_condition",
		[WALK_UNKNOWN_TARGET] = "unknown_target",
		[WALK_UNKNOWN_STORE] = "unknown_store",
		[WALK_SYSTEM_CALL] = "system_call",
		[WALK_UNSUPPORTED_INSTRUCTION] = "unsupported_instruction",
		[WALK_FAULT] = "fault",
		[WALK_DEVICE_MEMORY] = "device_memory",
		[WALK_PATCHED_CODE] = "patched_code",
		[WALK_TOO_MANY_STORES] = "too_many_stores",
		[WALK_SYNCHRONIZATION] = "synchronization",
		[WALK_STEP_LIMIT] = "step_limit",
		[WALK_TIME_LIMIT] = "time_limit",
		[WALK_NOT_64_BIT] = "not_64_bit",
	};

	return names[end];
}

static double mean_depth(const struct walk_statistics *statistics)
{
	uint64_t walks = 0;

	for (int end = 0; end < WALK_NOT_64_BIT; end++)
		walks += statistics->ends[end];
	return walks ? (double)statistics->branches / (double)walks : 0;
}

/* The upper edge of the bucket that holds the percentile. */
static json_int_t time_percentile_us(const struct walk_statistics *statistics, unsigned int percent)
{
	uint64_t total = 0, below = 0;
	json_int_t buckets = 0;

	for (int bucket = 0; bucket < WALK_TIME_BUCKETS; bucket++)
		total += statistics->times[bucket];
	while (below * 100 < total * percent)
		below += statistics->times[buckets++];
	return buckets * WALK_TIME_BUCKET_NS / 1000;
}

json_t *walk_statistics_to_json(const struct walk_statistics *statistics)
{
	json_t *ends = json_object();

	for (int end = WALK_FULL_DEPTH; end < WALK_ENDS; end++)
		json_object_set_new(ends, walk_end_name(end),
				    json_integer((json_int_t)statistics->ends[end]));
	return json_pack("{s:f, s:I, s:I, s:I, s:o}", "mean_depth", mean_depth(statistics),
			 "ns_per_branch",
			 (json_int_t)(statistics->busy_ns / (statistics->branches ?: 1)),
			 "median_us", time_percentile_us(statistics, 50), "p99_us",
			 time_percentile_us(statistics, 99), "ended", ends);
}
