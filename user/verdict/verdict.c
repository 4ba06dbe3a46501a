#include "verdict/verdict.h"

#include <string.h>

#include "base/clock.h"
#include "base/json.h"
#include "base/text.h"
#include "base/wording.h"
#include "profile/symbolize.h"
#include "verdict/agreement.h"

#define SHORT_SECONDS 3
#define NOTABLE_SHARE 0.05
#define NOTABLE_VOID_SHARE 0.25
/* A target that uses less of one core than this is asleep. */
#define IDLE_LOAD 0.05
/* Advice aims past the target, so that following it once is usually enough. */
#define ADVICE_MARGIN 1.25

/* By the keys of a status. Recorders may be newer than this list. */
static const struct {
	const char *key;
	const char *meaning;
} reasons[] = {
	{ "table_full", "a table filled before its drain; raise --table-slots, or lower the rate" },
	{ "too_many_files", "code ran from too many files at once; record fewer programs" },
	{ "empty_stack",
	  "the hardware gave no branch, or the code was 32-bit; try another --source" },
	{ "not_saved", "the disk was full for too long; free some space, or set --max-size" },
	{ "unknown_mapping", "the mapping of the code was being changed just then" },
	{ "unreadable_file", "a file had gone, or could not be read; record as root" },
	{ "build_id_clash", "two files had one build id; link with --build-id=sha1" },
	{ "new_cpu", "a CPU was added after the start; start again" },
	{ "throttled", "the kernel's limit on the rate withheld them; the others weigh more" },
	{ "multiplexed", "other tools held the counters; the other samples weigh more" },
	{ "generated_code", "code that was made at run time, which no compiler's profile reaches" },
	{ "vdso", "the kernel's code in each process, such as its clocks" },
	{ "kernel", "system calls and interrupts, which no profile of the program reaches" },
	{ "kvm_guest", "a virtual machine that the target runs" },
	{ "excluded", "binaries that --include or --exclude left out" },
};

struct judgement {
	const struct counts *subject;
	const struct run_totals *totals;
	struct agreement agreement;
	double cpu_seconds; /* these two are NAN if they are not known */
	double seconds;
	struct correction correction;
	json_t *problems;
	const struct standing *standing;
};

const struct counts *verdict_subject(const GPtrArray *sums)
{
	const struct counts *subject = NULL;
	double most = 0;

	ptr_array_for_each(const struct counts, counts, sums) {
		double heat = verdict_heat((double)counts_samples(counts), counts->is_program);

		if (!subject || heat > most ||
		    (heat == most && strcmp(counts->build_id, subject->build_id) < 0)) {
			most = heat;
			subject = counts;
		}
	}
	return subject;
}

static const char *meaning_of(const char *key)
{
	for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++) {
		if (!strcmp(key, reasons[i].key))
			return reasons[i].meaning;
	}
	return "see docs/operations.md";
}

static json_t *describe_reasons(json_t *counts, double samples)
{
	json_t *list = json_array(), *value;
	const char *key;

	json_object_foreach(counts, key, value) {
		double count = json_number_value(value);
		json_t *item = json_pack("{ss so ss}", "reason", key, "count",
					 json_count((uint64_t)MIN(count, 0x1p62)), "meaning",
					 meaning_of(key));

		if (samples > 0)
			json_object_set_new(item, "share", json_figure(count / samples));
		json_array_append_new(list, item);
	}
	return list;
}

/* Returns the sum of `counts`. */
static double find_largest(json_t *counts, const char **largest)
{
	double sum = 0;
	const char *key;
	json_t *value;

	*largest = NULL;
	json_object_foreach(counts, key, value) {
		sum += json_number_value(value);
		if (!*largest || json_number_value(value) > number_at(counts, *largest))
			*largest = key;
	}
	return sum;
}

static G_GNUC_PRINTF(3, 4) void add_problem(struct judgement *judgement, const char *id,
					    const char *format, ...)
{
	g_autofree char *message = FORMAT_ARGUMENTS(format);

	json_array_append_new(judgement->problems,
			      json_pack("{ss so}", "id", id, "message", json_text(message)));
}

static void measure_time(struct judgement *judgement)
{
	const struct counts *subject = judgement->subject;
	const struct run_totals *totals = judgement->totals;
	double cpu_ns = 0;

	if (totals->runs || !subject) {
		/* The counts may be some of those runs', or of more runs than have a status. */
		double noted = subject ? number_at(totals->by_build, subject->build_id) : 0;
		double part = noted > 0 ? (double)counts_samples(subject) / noted : 1;

		judgement->cpu_seconds = part * totals->cpu_seconds;
		judgement->seconds = part * totals->elapsed_seconds;
		return;
	}
	for (unsigned int i = 0; i < subject->strata->len; i++)
		cpu_ns += stratum_cpu_time_ns(subject->strata->pdata[i]);

	/* The time between several parts need not have been recorded. */
	double span_ns = subject->parts->len == 1
				 ? (double)subject->end_unix_ns - (double)subject->start_unix_ns
				 : 0;

	judgement->cpu_seconds = cpu_ns > 0 ? cpu_ns / NS_PER_SECOND : NAN;
	judgement->seconds = span_ns > 0 ? span_ns / NS_PER_SECOND : NAN;
}

static bool has_enough_samples(const struct judgement *judgement)
{
	return judgement->subject && agreement_is_enough(&judgement->agreement);
}

/* Those that may have started in generated code are not missed. */
static double void_share(const struct run_totals *totals)
{
	double missed = totals->void_walks - number_at(totals->elsewhere, "generated_code");

	return fmin(missed / totals->attributed, 1);
}

bool verdict_has_void_walks(const struct run_totals *totals)
{
	return totals->attributed >= MIN_SAMPLES && void_share(totals) > NOTABLE_VOID_SHARE;
}

/* No number of samples makes up for it. */
static bool is_biased(const struct judgement *judgement)
{
	return correction_leaves_bias(&judgement->correction) ||
	       verdict_has_void_walks(judgement->totals);
}

static bool lacks_split_units(const struct judgement *judgement)
{
	return judgement->standing->share_without_split_units > MAX_SHARE_WITHOUT_SPLIT_UNITS;
}

/* How many times as much as there is should be added; NAN if nothing was counted. */
static double more_factor(const struct judgement *judgement)
{
	if (!judgement->subject)
		return NAN;
	return has_enough_samples(judgement) ? 0 : judgement->agreement.growth * ADVICE_MARGIN - 1;
}

static bool check_idleness(struct judgement *judgement)
{
	const struct run_totals *totals = judgement->totals;
	bool is_idle = totals->runs && totals->cpu_seconds < IDLE_LOAD * totals->elapsed_seconds;

	if (!judgement->subject && totals->awaits_first_save) {
		add_problem(judgement, "not_saved_yet",
			    "The recorder has saved nothing yet. Wait for its --interval, or send "
			    "it SIGUSR1 to save now.");
		return true;
	}
	if (judgement->subject ? !is_idle || has_enough_samples(judgement)
			       : totals->samples && !is_idle)
		return false;
	add_problem(judgement, "idle",
		    "The target slept or waited: in %s it used %s of CPU time, and only running "
		    "code is sampled. Record while it is busy, under its real load.",
		    words_for_seconds(totals->elapsed_seconds).text,
		    words_for_seconds(totals->cpu_seconds).text);
	return true;
}

static void check_length(struct judgement *judgement)
{
	double seconds = fmin(judgement->seconds, judgement->cpu_seconds);

	if (seconds < SHORT_SECONDS)
		add_problem(judgement, "short_recording",
			    "The recording is short, with only %s of work, and lacks whatever the "
			    "program does at other times. Record a whole, typical workload, or "
			    "several runs into one directory.",
			    words_for_seconds(seconds).text);
}

static double lost_share(const struct run_totals *totals)
{
	const char *largest;
	double elsewhere = find_largest(totals->elsewhere, &largest);

	return totals->samples > 0 ? fmax(1 - (totals->attributed + elsewhere) / totals->samples, 0)
				   : NAN;
}

static void check_generated_code(struct judgement *judgement)
{
	const struct run_totals *totals = judgement->totals;
	double share = number_at(totals->elsewhere, "generated_code") / fmax(totals->samples, 1);

	if (share > 0.5)
		add_problem(judgement, "generated_code",
			    "The target runs mostly generated code (%s of the samples), as a JIT "
			    "compiler or an emulator does, and a profile speeds up only the rest. "
			    "Record a workload that stays in compiled code, or turn the JIT off.",
			    words_for_share(share).text);
}

static void check_void_walks(struct judgement *judgement)
{
	if (verdict_has_void_walks(judgement->totals))
		add_problem(judgement, "void_walks",
			    "%s of the samples gave no branches, so the code in which they fell "
			    "counts too little. Record again into a new directory, and if that "
			    "does not help, with --source ip.",
			    words_for_share(void_share(judgement->totals)).text);
}

static void check_bias(struct judgement *judgement)
{
	if (correction_leaves_bias(&judgement->correction))
		add_problem(judgement, "imbalance",
			    "Look-ahead saw some code more than its due. %s",
			    judgement->correction.state == CORRECTION_DECLINED
				    ? "Leave out --no-correction."
				    : "No flow through the code fits the counts. Record for "
				      "longer, or with another --source.");
}

static void check_loss(struct judgement *judgement)
{
	const struct run_totals *totals = judgement->totals;
	json_auto_t *dropped = json_copy(totals->lost);
	const char *cause;

	/* These were never taken, so they are no part of the share. */
	json_object_del(dropped, "throttled");
	json_object_del(dropped, "multiplexed");
	find_largest(dropped, &cause);
	if (cause && lost_share(totals) > NOTABLE_SHARE)
		add_problem(judgement, "loss", "%s of the samples were lost, mostly as %s: %s.",
			    words_for_share(lost_share(totals)).text, cause, meaning_of(cause));
}

static void check_split_units(struct judgement *judgement)
{
	if (lacks_split_units(judgement))
		add_problem(
			judgement, "missing_dwo",
			"%s of the counts are in code whose .dwo files are missing, so they make "
			"no "
			"good profile. Put those files back, or build without -gsplit-dwarf and "
			"record again.",
			words_for_share(judgement->standing->share_without_split_units).text);
}

static void check_newer_builds(struct judgement *judgement)
{
	const struct standing *standing = judgement->standing;

	if (!standing->newest)
		return;

	struct agreement agreement = agreement_measure(standing->newest);
	g_autofree char *which =
		standing->newer_builds > 1
			? g_strdup_printf("The latest of %u newer builds", standing->newer_builds)
			: g_strdup("A newer build");

	add_problem(judgement, "newer_build", "%s, " SHORT_ID_FORMAT ", has %s samples, %s", which,
		    standing->newest->build_id, words_for_count((double)agreement.samples).text,
		    agreement_is_enough(&agreement)
			    ? "which are enough, but the link does not lead to its profile. Write "
			      "one with spgo-bpf export --binary."
			    : "which are too few. Record it for longer. Until then, spgo-bpf diff "
			      "tells how well the older profile fits it.");
}

static void advise_length(const struct judgement *judgement, GString *out)
{
	double factor = more_factor(judgement);
	const char *how_sure =
		judgement->agreement.samples < MIN_SAMPLES_TO_PROJECT ? "at least" : "about";

	if (isfinite(judgement->seconds))
		g_string_append_printf(
			out, " Record %s %s more, or at a higher rate.", how_sure,
			words_for_seconds(fmax(factor * judgement->seconds, 1)).text);
	else
		g_string_append_printf(
			out, " Record %s %s more samples.", how_sure,
			words_for_magnitude(factor * (double)MAX(judgement->agreement.samples, 1))
				.text);
}

static void describe_balance(const struct correction *correction, GString *out)
{
	static const char *const outcomes[] = {
		[CORRECTION_NOT_NEEDED] = "which needs no correction",
		[CORRECTION_APPLIED] = "and the counts are corrected for that",
		[CORRECTION_DECLINED] = "and the counts are not corrected",
		[CORRECTION_FAILED] = "and the counts could not be corrected",
	};

	if (correction->state == CORRECTION_UNCHECKED)
		g_string_append(out,
				" They are not checked for bias, which takes the code that ran.");
	else if (correction->state != CORRECTION_NOT_APPLICABLE)
		g_string_append_printf(out, " Calls and returns are %s out of balance, %s.",
				       words_for_share(correction->imbalance).text,
				       outcomes[correction->state]);
}

/* The build matters only where there is a choice, or a profile. */
static char *name_subject(const struct standing *standing)
{
	const struct counts *subject = standing->subject;

	if (!standing->link && !standing->has_other_builds)
		return g_strdup(basename(subject->path));
	return g_strdup_printf("%s (build " SHORT_ID_FORMAT "%s%s)", basename(subject->path),
			       subject->build_id, standing->link ? ", behind " : "",
			       basename(standing->link ?: ""));
}

/* If the target slept or `ran_elsewhere`, its few samples are of its start; time adds none. */
static char *summarize(const struct judgement *judgement, bool ran_elsewhere)
{
	const struct agreement *agreement = &judgement->agreement;

	if (!judgement->subject)
		return g_strdup("No samples fell in any binary, so there is no profile.");

	g_autofree char *name = name_subject(judgement->standing);
	GString *out = g_string_new(NULL);
	const char *quality = lacks_split_units(judgement) ? "Unusable"
			      : is_biased(judgement)	   ? "Biased"
							   : "Enough";

	g_string_printf(out, "%s samples of %s: %s",
			has_enough_samples(judgement) ? quality : "Too few", name,
			words_for_count((double)agreement->samples).text);
	if (agreement->samples >= MIN_SAMPLES ||
	    (agreement->samples >= MIN_SAMPLES_TO_PROJECT && agreement->error > TARGET_ERROR))
		g_string_append_printf(out, ", for a sampling error of %s%s (the aim is %.0f%%).",
				       *words_for_share(agreement->error).text == '<' ? ""
										      : "about ",
				       words_for_share(agreement->error).text, 100 * TARGET_ERROR);
	else
		g_string_append_printf(out, ", and it takes %s to judge them.",
				       words_for_count(MIN_SAMPLES).text);
	if (!has_enough_samples(judgement) &&
	    (!ran_elsewhere || agreement->samples >= MIN_SAMPLES_TO_PROJECT))
		advise_length(judgement, out);
	describe_balance(&judgement->correction, out);
	return g_string_free(out, false);
}

static char *join_line(const struct judgement *judgement, const char *summary, double attributed)
{
	GString *line = g_string_new(summary);

	if (judgement->subject && isfinite(attributed))
		g_string_append_printf(line, " %s of all samples are attributed to a binary.",
				       words_for_share(attributed).text);
	for (size_t i = 0; i < json_array_size(judgement->problems); i++)
		g_string_append_printf(line, " %s",
				       text_at(json_array_get(judgement->problems, i), "message"));
	return g_string_free(line, false);
}

json_t *verdict_of_standing(const struct standing *standing, struct correction correction,
			    const struct run_totals *totals)
{
	const struct counts *subject = standing->subject;
	struct judgement judgement = { subject,
				       totals,
				       { .half_distance = NAN, .error = NAN },
				       .correction = correction,
				       .problems = json_array(),
				       .standing = standing };

	if (subject)
		judgement.agreement = agreement_measure(subject);
	measure_time(&judgement);

	bool is_idle = check_idleness(&judgement);

	check_newer_builds(&judgement);
	check_split_units(&judgement);
	check_generated_code(&judgement);
	check_void_walks(&judgement);
	check_bias(&judgement);
	check_loss(&judgement);
	if (!is_idle)
		check_length(&judgement);

	double attributed =
		totals->samples > 0 ? fmin(totals->attributed / totals->samples, 1) : NAN;
	g_autofree char *summary = summarize(&judgement, is_idle || attributed < NOTABLE_SHARE);
	g_autofree char *line = join_line(&judgement, summary, attributed);
	const struct json_member members[] = {
		{ "enough", json_boolean(has_enough_samples(&judgement) && !is_biased(&judgement) &&
					 !lacks_split_units(&judgement)) },
		{ "summary", json_text(summary) },
		{ "line", json_text(line) },
		{ "problems", judgement.problems },
		{ "build_id", json_text(subject ? subject->build_id : NULL) },
		{ "newer_build_id",
		  json_text(standing->newest ? standing->newest->build_id : NULL) },
		{ "samples", json_count(judgement.agreement.samples) },
		{ "half_distance", json_figure(judgement.agreement.half_distance) },
		{ "error", json_figure(judgement.agreement.error) },
		{ "target_error", json_figure(TARGET_ERROR) },
		{ "error_decay", json_figure(ERROR_DECAY) },
		{ "imbalance", json_figure(correction.imbalance) },
		{ "max_imbalance", json_figure(MAX_IMBALANCE) },
		{ "correction", json_text(correction_name(correction.state)) },
		{ "more_factor", json_figure(more_factor(&judgement)) },
		{ "more_seconds", json_figure(more_factor(&judgement) * judgement.seconds) },
		{ "seconds", json_figure(judgement.seconds) },
		{ "cpu_seconds", json_figure(judgement.cpu_seconds) },
		{ "attributed_share", json_figure(attributed) },
		{ "lost_share", json_figure(lost_share(totals)) },
		{ "lost", describe_reasons(totals->lost, 0) },
		{ "elsewhere", describe_reasons(totals->elsewhere, totals->samples) },
		{ 0 },
	};

	return json_object_of(members);
}

json_t *verdict_create(const struct counts *subject, struct correction correction,
		       const struct run_totals *totals)
{
	return verdict_of_standing(&(struct standing){ subject }, correction, totals);
}

struct run_totals *verdict_read_totals(const GPtrArray *stores, const GPtrArray *sums,
				       const struct standing *standing)
{
	g_autoptr(GPtrArray) alone = g_ptr_array_new();

	g_ptr_array_add(alone, (void *)standing->subject);
	return run_totals_read(stores, standing->has_other_builds ? alone : sums);
}
