#include "diff/advice.h"

#include "base/text.h"
#include "base/wording.h"
#include "counts/sampling_error.h"
#include "diff/match.h"
#include "diff/match_view.h"
#include "diff/rows.h"
#include "input/build.h"

#define TARGET_PERCENT (100 * TARGET_ERROR)

/* Each is NAN if it is not known. */
struct sampling {
	double samples;
	double noise; /* a percentage */
};

static struct sampling sampling_of_builds(const GPtrArray *builds)
{
	double samples = 0, misplaced = 0;

	ptr_array_for_each(const struct build, build, builds) {
		struct sampling_error error = sampling_error_measure(build->counts);

		samples += (double)error.samples;
		misplaced += (double)error.samples * error.share;
	}
	return (struct sampling){ samples, samples < MIN_SAMPLES_TO_PROJECT
						   ? NAN
						   : diff_percent(misplaced / samples) };
}

/* `manifest` may be NULL, and may list only some of its builds. */
static struct sampling sampling_of_manifest(const json_t *manifest)
{
	const json_t *inputs = json_object_get(manifest, "inputs");
	double listed = (double)json_array_size(json_object_get(inputs, "builds")), samples = 0;

	member_for_each(build, inputs, "builds")
		samples += fmax(number_at(build, "samples"), 0);
	return (struct sampling){ listed > 0 && listed >= number_at(inputs, "build_count") ? samples
											   : NAN,
				  NAN };
}

void advice_describe_sampling(const struct diff_side *side, json_t *object)
{
	struct sampling sampling = side->is_counts ? sampling_of_builds(side->builds)
						   : sampling_of_manifest(side->manifest);

	json_object_set_new(object, "samples",
			    isnan(sampling.samples)
				    ? json_null()
				    : json_count((uint64_t)fmin(sampling.samples, 0x1p62)));
	json_object_set_new(object, "noise_percent", json_figure(sampling.noise));
}

static struct sampling sampling_at(const json_t *diff, const char *key)
{
	const json_t *side = json_object_get(diff, key);

	return (struct sampling){ has_number(side, "samples") ? number_at(side, "samples") : NAN,
				  has_number(side, "noise_percent")
					  ? number_at(side, "noise_percent")
					  : NAN };
}

/* False if nothing is known. */
static bool is_thin(struct sampling sampling)
{
	return sampling.samples < MIN_SAMPLES || sampling.noise > TARGET_PERCENT;
}

static struct words words_for_percent(double percent)
{
	return words_for_share(percent / 100);
}

static G_GNUC_PRINTF(2, 3) json_t *advise(const char *action, const char *format, ...)
{
	g_autofree char *message = FORMAT_ARGUMENTS(format);

	return json_pack("{s:s, s:s}", "action", action, "message", message);
}

static bool is_stale(const json_t *match)
{
	return json_is_object(match) &&
	       number_at(match, "lines_percent") < 100 * MATCH_OF_FRESH_PROFILE;
}

static json_t *advise_by_match(const json_t *match, struct sampling old)
{
	if (is_stale(match))
		return advise(
			"record",
			"Record the new build, and replace the profile: no more than %s of it "
			"still fits.",
			words_for_percent(number_at(match, "lines_percent")).text);
	if (is_thin(old))
		return advise("record",
			      "Record the new build for longer, and replace the profile: its %s "
			      "samples are too few.",
			      words_for_count(old.samples).text);
	if (match_is_unknown(match))
		return advise("unknown",
			      "Whether the profile still fits is unknown, since %s of it cannot be "
			      "checked. Record the new build, and compare with that recording.",
			      words_for_percent(number_at(match, "unknown_percent")).text);
	if (match_is_partial(match))
		return advise("unknown",
			      "Whether the profile still fits is unknown, since %s of it is for "
			      "other binaries. " PARTIAL_MATCH_REMEDY,
			      words_for_percent(number_at(match, "elsewhere_percent")).text);
	return advise("keep", "Keep the profile: it still fits the new build.");
}

static json_t *advise_by_similarity(const json_t *diff, struct sampling old, struct sampling new)
{
	double moved = 100 - number_at(diff, "similarity_percent");
	bool is_old_stale = is_stale(json_object_get(diff, "match"));
	double chance =
		fmax((isnan(old.noise) ? 0 : old.noise) + (isnan(new.noise) ? 0 : new.noise),
		     TARGET_PERCENT);

	if (is_thin(new))
		return advise("record",
			      "Record for longer before you replace the profile: the new side's %s "
			      "samples are too few, so the difference may be chance.%s",
			      words_for_count(new.samples).text,
			      is_old_stale ? " The old profile no longer fits the new build." : "");
	if (!is_old_stale && !is_thin(old) && moved <= chance)
		return advise("keep",
			      "Keep the old profile: they differ by %s, and up to %s is chance or "
			      "too little to matter.",
			      words_for_percent(moved).text, words_for_percent(chance).text);
	if (isnan(new.noise) && !(new.samples >= old.samples))
		return advise(
			"unknown",
			"They differ by %s, but the new profile's noise is unknown. Replace the "
			"old one if spgo-bpf report finds enough samples in the new recording, "
			"or give diff that recording.",
			words_for_percent(moved).text);
	if (is_old_stale)
		return advise("replace",
			      "Replace the old profile: no more than %s of it fits the new build.",
			      words_for_percent(
				      number_at(json_object_get(diff, "match"), "lines_percent"))
				      .text);
	if (is_thin(old))
		return advise("replace", "Replace the old profile: its %s samples are too few.",
			      words_for_count(old.samples).text);
	return advise("replace", "Replace the old profile: they differ by %s, and the new side %s.",
		      words_for_percent(moved).text,
		      isnan(new.noise) ? "has at least as many samples" : "has enough samples");
}

json_t *advice_create(const json_t *diff)
{
	struct sampling old = sampling_at(diff, "old");

	if (json_is_null(json_object_get(diff, "new")))
		return advise_by_match(json_object_get(diff, "match"), old);
	return advise_by_similarity(diff, old, sampling_at(diff, "new"));
}
