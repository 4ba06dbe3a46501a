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

bool report_create(const struct input_options *input_options, const struct report_options *options,
		   const struct listener *listener, json_t *report, GError **error)
{
	auto_ptr(input) input = NULL;
	g_autoptr(GPtrArray) named = g_ptr_array_new_with_free_func(build_free);
	g_autoptr(GPtrArray) sums = g_ptr_array_new();

	if (!open_input(input_options, listener, &input, error) ||
	    !choose_sums(input, sums, named, error))
		return false;

	const struct counts *subject = verdict_subject(sums);
	auto_ptr(run_totals) totals = run_totals_read(input->stores, sums);
	auto_ptr(model) model = model_create(input, sums, named);
	const struct model_options described = { options->is_for_page ? PAGE_LISTINGS : 0,
						 options->is_for_page ? PAGE_SITES : SIZE_MAX,
						 options->no_source ? NULL
								    : options->source_directories,
						 verdict_has_void_walks(totals) };

	if (options->function && subject && !model_choose_function(model, options->function, error))
		return false;
	json_object_set_new(report, "verdict",
			    verdict_create(subject, model_correction(model, subject), totals));
	if (options->has_timeline)
		json_object_set_new(report, "timeline",
				    subject ? timeline_create(input_options->names, subject)
					    : json_array());
	model_describe(model, &described, report);
	return true;
}
