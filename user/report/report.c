#include "report/report.h"

#include "report/model.h"
#include "report/timeline.h"
#include "verdict/verdict.h"

/* These keep a page quick to open, however large the program. */
#define PAGE_LISTINGS 3000
#define PAGE_SITES 30000

/* An output directory without counts is no mistake here: the verdict says why it has none. */
static bool open_input(const struct input_options *options, const struct listener *listener,
		       struct input **input, GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for (unsigned int i = 0; i < options->names->len; i++) {
		if (!runs_counted_nothing(options->names->pdata[i]))
			g_ptr_array_add(names, options->names->pdata[i]);
	}
	if (names->len)
		return input_open(options, names, listener, input, error);
	*input = input_create(options, listener);
	return true;
}

/* Those of --binary, each once, or else all. */
static bool choose_sums(const struct input *input, GPtrArray *sums, GPtrArray *named,
			GError **error)
{
	const GPtrArray *paths = input->options->binaries;
	g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);

	if (!paths->len)
		g_ptr_array_extend(sums, input->sums, NULL, NULL);
	for (unsigned int i = 0; input->sums->len && i < paths->len; i++) {
		auto_ptr(build) build = NULL;

		if (!build_from_file(input, paths->pdata[i], &build, error))
			return false;
		if (!g_hash_table_add(taken, build->sums->pdata[0]))
			continue;
		g_ptr_array_add(sums, (void *)build->counts);
		g_ptr_array_add(named, g_steal_pointer(&build));
	}
	return true;
}

/* A recorder's profile holds all the counts of its directory, as they are, and no others. */
static bool has_counts_of_profiles(const struct input *input)
{
	const struct input_options *options = input->options;

	return options->names->len == 1 && input->stores->len == 1 && !options->keep_raw &&
	       !filter_is_set(&options->filter);
}

static json_t *judge(const struct model *model, struct standing standing,
		     const struct run_totals *totals)
{
	struct build_facts facts = model_facts_of_judged(model);

	standing.share_without_split_units = facts.share_without_split_units;

	json_t *verdict = verdict_of_standing(&standing, facts.correction, totals);

	usage_describe(standing.link, facts.toolchain, verdict);
	return verdict;
}

bool report_create(const struct input_options *input_options, const struct report_options *options,
		   const struct listener *listener, json_t *report, GError **error)
{
	auto_ptr(input) input = NULL;
	g_autoptr(GPtrArray) named = g_ptr_array_new_with_free_func(build_free);
	g_autoptr(GPtrArray) sums = g_ptr_array_new();

	if (!open_input(input_options, listener, &input, error) ||
	    !choose_sums(input, sums, named, error))
		return false;

	g_autoptr(GPtrArray) no_stores = g_ptr_array_new();
	auto_ptr(links) links =
		links_read(has_counts_of_profiles(input) ? input->stores : no_stores);
	const struct standing standing = standing_find(links, sums, verdict_subject(sums));
	const struct counts *subject = standing.subject;
	auto_ptr(run_totals) totals = verdict_read_totals(input->stores, sums, &standing);
	bool reads_source = !options->no_source && (options->is_for_page || options->function);
	auto_ptr(model) model = model_create(
		input, &(struct model_scope){ sums, named, links, subject, reads_source });
	const struct model_options described = { options->is_for_page ? PAGE_LISTINGS : 0,
						 options->is_for_page ? PAGE_SITES : SIZE_MAX,
						 reads_source ? options->source_directories : NULL,
						 verdict_has_void_walks(totals) };

	if (options->function && subject && !model_choose_function(model, options->function, error))
		return false;
	json_object_set_new(report, "verdict", judge(model, standing, totals));
	if (options->has_timeline)
		json_object_set_new(report, "timeline",
				    subject ? timeline_create(input_options->names, subject)
					    : json_array());
	model_describe(model, &described, report);
	return true;
}
