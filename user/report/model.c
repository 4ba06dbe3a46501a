#include "report/model.h"

#include <inttypes.h>
#include <string.h>

#include "base/json.h"
#include "base/suggest.h"
#include "profile/symbolize.h"
#include "report/listing.h"
#include "report/names.h"
#include "verdict/agreement.h"
#include "verdict/verdict.h"

/* A whole machine runs thousands of binaries. Colder ones than these get only their totals. */
#define MAX_ANALYSED_BINARIES 32
#define MAX_NEAR_NAMES 8

struct subject {
	const struct counts *counts;
	const struct binary *named; /* by --binary; or NULL */
	size_t id;
	double share;
	struct analysis *analysis; /* NULL if there are only totals */
	double scale;		   /* from its weights to shares */
	struct build_facts facts;
	struct provenance *provenance;	    /* NULL if no source is read */
	const struct counts *shown_instead; /* another build of the same program; or NULL */
	GString *problem;
};

/* A routine or a branch site, among those of all binaries. */
struct ranked {
	void *item;
	const struct subject *subject;
	double share;
	bool is_chosen;
};

struct model {
	struct model_scope scope;
	GArray *subjects; /* these three hottest first */
	GArray *routines; /* struct ranked */
	GArray *sites;
};

static void note_facts(struct build_facts *facts, const struct binary *binary,
		       const struct symbolizer *symbolizer, bool has_lines)
{
	const struct program *program = symbolizer_program(symbolizer);
	struct profile_kind kind = { symbols_have(program->symbols, "__llvm_fs_discriminator__"),
				     symbolizer_has_probes(symbolizer),
				     program->probes && program->probes->has_unique_names };
	bool is_kernel = binary->kernel_path;
	struct compiler reader =
		is_kernel ? (struct compiler){ COMPILER_CLANG } : symbolizer_compiler(symbolizer);

	facts->share_without_split_units = symbolizer_share_without_split_units(symbolizer);
	if (has_lines && facts->share_without_split_units <= MAX_SHARE_WITHOUT_SPLIT_UNITS)
		facts->toolchain = (struct toolchain){ recipe_for(reader), kind, is_kernel };
}

/* It makes do with symbols, so there can be both a result and an error. */
static struct analysis *analyse(struct subject *subject, const struct binary *binary,
				const struct input *input, GError **error)
{
	auto_ptr(weighted_edges) weighed =
		correction_weigh(subject->counts, binary, input->options->keep_raw, input->listener,
				 &subject->facts.correction);
	auto_ptr(symbolizer) symbolizer = NULL;

	if (symbolizer_create(binary, weighed, input->options->threads, input->listener,
			      &symbolizer, error)) {
		note_facts(&subject->facts, binary, symbolizer,
			   symbolizer_check(symbolizer, error));
		return analysis_create(symbolizer_program(symbolizer), binary->segments, weighed);
	}

	auto_ptr(symbols) symbols = symbols_read(binary);

	if (!symbols->defined->len)
		symbols_add_exported(symbols, binary);
	if (!binary->arch || !symbols->defined->len)
		return NULL;

	auto_ptr(code) code = code_create(binary, symbols);

	return analysis_create(&(struct program){ symbols, code }, binary->segments, weighed);
}

static const char *standing_name(const struct subject *subject)
{
	if (!subject->shown_instead)
		return "shown";
	return build_is_newer(subject->counts, subject->shown_instead) ? "newer" : "older";
}

/* Whatever is wrong with one binary is part of the report, and no failure. */
static void study(struct subject *subject, const struct model_scope *scope, struct input input)
{
	const struct listener problems = listener_into(subject->problem);
	auto_ptr(build) found = NULL;
	const struct binary *binary = NULL;
	g_autoptr(GError) error = NULL;
	PROGRESS_SCOPE(input.listener);

	tell_progress(input.listener, "reading debug info: %s", basename(subject->counts->path));
	input.listener = &problems;
	subject->facts.correction = correction_foresee(subject->counts, NULL);
	if (subject->shown_instead)
		tell_info(&problems,
			  "This build is %s than " SHORT_ID_FORMAT
			  ", which the tables show. To see into it, name it with --binary.",
			  standing_name(subject), subject->shown_instead->build_id);
	else if (subject->id >= MAX_ANALYSED_BINARIES && subject->counts != scope->judged)
		tell_info(&problems,
			  "%s is not among the %d hottest binaries. To see into it, name it with "
			  "--binary.",
			  subject->counts->path, MAX_ANALYSED_BINARIES);
	else if (subject->named || build_from_counts(&input, subject->counts, &found, &error))
		binary = subject->named ?: found->binary;
	if (binary)
		subject->analysis = analyse(subject, binary, &input, &error);
	if (error)
		tell_warning(&problems, "%s", error->message);
	if (subject->analysis && scope->reads_source)
		subject->provenance = provenance_read(binary, subject->analysis);
	if (subject->analysis && subject->analysis->weight > 0)
		subject->scale = subject->share / subject->analysis->weight;
}

ORDER_VALUES(hottest_subject_first, struct subject, share, FALLING)
ORDER_VALUES(hottest_first, struct ranked, share, FALLING)

static void rank(struct model *model, const struct subject *subject)
{
	const struct analysis *analysis = subject->analysis;

	ptr_array_for_each(struct routine, routine, analysis->routines) {
		struct ranked ranked = { routine, subject, routine->weight * subject->scale };

		g_array_append_val(model->routines, ranked);
	}
	ptr_array_for_each(struct branch_site, site, analysis->sites) {
		struct ranked ranked = { site, subject, (double)site->count * subject->scale };

		g_array_append_val(model->sites, ranked);
	}
}

/* From a path to the build that stands for all that ran there. */
static GHashTable *find_current_builds(const struct model_scope *scope)
{
	GHashTable *current = g_hash_table_new(g_str_hash, g_str_equal);

	ptr_array_for_each(struct counts, counts, scope->sums) {
		if (links_find(scope->links, counts))
			g_hash_table_insert(current, counts->path, counts);
	}
	if (scope->judged)
		g_hash_table_insert(current, scope->judged->path, (void *)scope->judged);
	return current;
}

/* The other builds of a program get no share, or each of its functions would be listed again. */
static void add_subjects(struct model *model)
{
	const struct model_scope *scope = &model->scope;
	g_autoptr(GHashTable) current = find_current_builds(scope);
	double samples = 0, shown = 0;

	for (unsigned int i = 0; i < scope->sums->len; i++) {
		struct subject subject = { scope->sums->pdata[i], .problem = g_string_new(NULL) };

		if (scope->named->len)
			subject.named = ((const struct build *)scope->named->pdata[i])->binary;
		else if (subject.counts != scope->judged &&
			 !links_find(scope->links, subject.counts))
			subject.shown_instead = g_hash_table_lookup(current, subject.counts->path);
		if (!subject.shown_instead) {
			samples += (double)counts_samples(subject.counts);
			shown++;
		}
		g_array_append_val(model->subjects, subject);
	}
	array_for_each(struct subject, subject, model->subjects) {
		if (!subject->shown_instead)
			subject->share = samples > 0
						 ? (double)counts_samples(subject->counts) / samples
						 : 1 / shown;
	}
}

struct model *model_create(const struct input *input, const struct model_scope *scope)
{
	struct model *model = g_new(struct model, 1);
	size_t id = 0;

	*model = (struct model){ *scope, array_create(struct subject), array_create(struct ranked),
				 array_create(struct ranked) };
	add_subjects(model);
	g_array_sort(model->subjects, hottest_subject_first);
	array_for_each(struct subject, subject, model->subjects) {
		subject->id = id++;
		study(subject, scope, *input);
		if (subject->analysis)
			rank(model, subject);
	}
	g_array_sort(model->routines, hottest_first);
	g_array_sort(model->sites, hottest_first);
	id = 0;
	array_for_each(struct ranked, ranked, model->routines)
		((struct routine *)ranked->item)->id = id++;
	return model;
}

void model_destroy(struct model *model)
{
	if (!model)
		return;
	array_for_each(struct subject, subject, model->subjects) {
		analysis_destroy(subject->analysis);
		provenance_destroy(subject->provenance);
		g_string_free(subject->problem, true);
	}
	g_array_unref(model->subjects);
	g_array_unref(model->routines);
	g_array_unref(model->sites);
	g_free(model);
}

struct build_facts model_facts_of_judged(const struct model *model)
{
	array_for_each(const struct subject, subject, model->subjects) {
		if (subject->counts == model->scope.judged)
			return subject->facts;
	}
	return (struct build_facts){ NO_CORRECTION };
}

static bool refuse_name(const struct model *model, const char *typed, GError **error)
{
	g_autoptr(GPtrArray) names = owning_list_create();
	g_autoptr(GString) near = g_string_new(NULL);
	struct suggestion suggestion = { .typed = typed };
	size_t listed = 0;

	array_for_each(const struct ranked, ranked, model->routines) {
		g_autofree char *name = name_for_people(((struct routine *)ranked->item)->symbol);
		char *shortened = name_shortened(name);

		g_ptr_array_add(names, shortened);
		suggestion_consider(&suggestion, shortened);
		if (ranked->is_chosen && listed++ < MAX_NEAR_NAMES)
			g_string_append_printf(near, "%s%s", near->len ? ", " : "", shortened);
	}
	if (near->len || suggestion.best)
		return fail_with(error, "no function named %s has counts. Did you mean %s%s?",
				 typed, near->len ? near->str : suggestion.best,
				 listed > MAX_NEAR_NAMES ? ", ..." : "");
	array_for_each(const struct subject, subject, model->subjects) {
		if (!subject->analysis && subject->id == 0)
			return fail_with(error, "no function named %s is known: %s", typed,
					 subject->problem->str);
	}
	return fail_with(
		error,
		"no function named %s has counts. Leave out --function to list those that have.",
		typed);
}

bool model_choose_function(struct model *model, const char *typed, GError **error)
{
	g_autofree enum name_match *matches = g_new(enum name_match, model->routines->len);
	enum name_match best = NAME_CONTAINS;

	array_for_each(const struct ranked, ranked, model->routines) {
		const struct routine *routine = ranked->item;

		matches[routine->id] = name_compare(typed, routine->symbol);
		best = MAX(best, matches[routine->id]);
	}
	array_for_each(struct ranked, ranked, model->routines)
		ranked->is_chosen = matches[((const struct routine *)ranked->item)->id] == best;
	return best > NAME_CONTAINS || refuse_name(model, typed, error);
}

static json_t *describe_sources(const struct counts *counts)
{
	json_t *names = json_array();
	enum source last = 0;

	ptr_array_for_each(const struct stratum, stratum, counts->strata) {
		if (stratum->source != last)
			json_array_append_new(names, json_string(source_name(stratum->source)));
		last = stratum->source;
	}
	return names;
}

static json_t *describe_binary(const struct subject *subject, const struct links *links,
			       bool has_void_walks)
{
	const struct counts *counts = subject->counts;
	const struct analysis *analysis = subject->analysis;
	struct agreement agreement = agreement_measure(counts);
	const struct correction *correction = &subject->facts.correction;
	const char *link = links_find(links, counts);
	bool lacks_split_units =
		subject->facts.share_without_split_units > MAX_SHARE_WITHOUT_SPLIT_UNITS;
	bool is_biased = correction_leaves_bias(correction) ||
			 (has_void_walks && correction->state != CORRECTION_NOT_APPLICABLE);
	double described = analysis && analysis->weight > 0
				   ? analysis->described_weight / analysis->weight
				   : 0;
	const struct json_member members[] = {
		{ "path", json_text(counts->path) },
		{ "build_id", json_text(counts->build_id) },
		{ "standing", json_string(standing_name(subject)) },
		{ "link", json_text(link ? basename(link) : NULL) },
		{ "is_program", json_boolean(counts->is_program) },
		{ "sources", describe_sources(counts) },
		{ "has_branches", json_boolean(!agreement.addresses_only) },
		{ "samples", json_count(counts_samples(counts)) },
		{ "share", json_figure(subject->share) },
		{ "error",
		  json_figure(agreement.samples < MIN_SAMPLES_TO_PROJECT ? NAN : agreement.error) },
		{ "enough", json_boolean(agreement_is_enough(&agreement) && !is_biased &&
					 !lacks_split_units) },
		{ "imbalance", json_figure(correction->imbalance) },
		{ "correction", json_text(correction_name(correction->state)) },
		{ "detail", json_string(described > 0 ? "lines"
					: analysis    ? "symbols"
						      : "totals") },
		{ "described_share", json_figure(described) },
		{ "problem", json_text(subject->problem->len ? subject->problem->str : NULL) },
		{ 0 },
	};

	return json_object_of(members);
}

/* MAX_DWARF_DEPTH bounds the recursion. NOLINTNEXTLINE(misc-no-recursion) */
static json_t *describe_inlined(const struct copy *caller, double scale)
{
	json_t *list = json_array();

	for (unsigned int i = 0; caller && i < caller->inlined->len; i++) {
		const struct copy *copy = caller->inlined->pdata[i];

		if (copy->weight > 0)
			json_array_append_new(list,
					      json_pack("{so so so so}", "function",
							json_count(copy->routine->id), "line",
							json_count(copy->call_line), "share",
							json_figure(copy->weight * scale),
							"inlined", describe_inlined(copy, scale)));
	}
	return list;
}

static json_t *describe_function(const struct ranked *ranked)
{
	const struct routine *routine = ranked->item;
	double scale = ranked->subject->scale;
	g_autofree char *name = name_for_people(routine->symbol);
	g_autofree char *shortened = name_shortened(name);
	const struct json_member members[] = {
		{ "name", json_text(name) },
		{ "short_name", json_text(shortened) },
		{ "symbol", json_text(routine->symbol) },
		{ "binary", json_count(ranked->subject->id) },
		{ "file", json_text(routine->file) },
		{ "line", json_count(routine->line) },
		{ "share", json_figure(ranked->share) },
		{ "self_share", json_figure(routine->self_weight * scale) },
		{ "body_share", json_figure(routine->body ? routine->body->weight * scale : 0) },
		{ "inlined_share", json_figure(routine->inlined_weight * scale) },
		{ "inlined_copies", json_count(routine->inlined_copies) },
		{ "entries", json_count(routine->entries) },
		{ "inlined", describe_inlined(routine->body, scale) },
		{ 0 },
	};

	return json_object_of(members);
}

static json_t *describe_destinations(const struct branch_site *site)
{
	json_t *list = json_array();

	array_for_each(const struct destination, destination, site->destinations) {
		const struct routine *routine = destination->routine;

		json_array_append_new(list,
				      json_pack("{so so so}", "function",
						routine ? json_count(routine->id) : json_null(),
						"line", json_count(destination->line), "count",
						json_count(destination->count)));
	}
	return list;
}

/* The calls by which a copy was inlined, innermost first. */
static json_t *describe_calls(const struct copy *copy)
{
	json_t *list = json_array();

	for (; copy->caller; copy = copy->caller)
		json_array_append_new(list, json_pack("{so so}", "function",
						      json_count(copy->caller->routine->id), "line",
						      json_count(copy->call_line)));
	return list;
}

static json_t *describe_site(const struct ranked *ranked)
{
	const struct branch_site *site = ranked->item;
	g_autofree char *address = g_strdup_printf("0x%" PRIx64, site->position.elf_vaddr);
	const struct json_member members[] = {
		{ "address", json_string(address) },
		{ "function", json_count(site->position.routine->id) },
		{ "host", json_count(site->position.host->id) },
		{ "inlined_at", describe_calls(site->position.copy) },
		{ "file", json_text(site->position.file) },
		{ "line", json_count(site->position.line) },
		{ "count", json_count(site->count) },
		{ "share", json_figure(ranked->share) },
		{ 0 },
	};
	json_t *object = json_object_of(members);

	if (site->destinations) {
		json_object_set_new(object, "kind",
				    json_string(site->kind == INSTRUCTION_CALL ? "call" : "jump"));
		json_object_set_new(object, "targets", describe_destinations(site));
	} else {
		json_object_set_new(object, "taken", json_count(site->taken));
		json_object_set_new(object, "taken_line", json_count(site->taken_line));
		json_object_set_new(object, "untaken_line", json_count(site->untaken_line));
	}
	if (ranked->subject->analysis->has_mispredicts) {
		json_object_set_new(object, "mispredicts", json_count(site->mispredicts));
		json_object_set_new(
			object, "mispredict_share",
			json_figure((double)site->mispredicts / (double)MAX(site->departures, 1)));
	}
	return object;
}

static void describe_sites(const struct model *model, size_t max_sites, json_t *report)
{
	json_t *branches = json_array(), *indirect = json_array();
	size_t left_out = 0;

	array_for_each(const struct ranked, ranked, model->sites) {
		const struct branch_site *site = ranked->item;
		json_t *list = site->destinations ? indirect : branches;

		if (json_array_size(list) < max_sites ||
		    g_array_index(model->routines, struct ranked, site->position.routine->id)
			    .is_chosen)
			json_array_append_new(list, describe_site(ranked));
		else
			left_out++;
	}
	json_object_set_new(report, "branches", branches);
	json_object_set_new(report, "indirect", indirect);
	if (left_out)
		json_object_set_new(report, "branches_left_out", json_count(left_out));
}

void model_describe(const struct model *model, const struct model_options *options, json_t *report)
{
	auto_ptr(sources) sources = sources_create(options->source_directories);
	json_t *binaries = json_array(), *functions = json_array(), *chosen = json_array();

	array_for_each(const struct subject, subject, model->subjects)
		json_array_append_new(binaries, describe_binary(subject, model->scope.links,
								options->has_void_walks));
	array_for_each(const struct ranked, ranked, model->routines) {
		const struct routine *routine = ranked->item;
		json_t *function = describe_function(ranked);

		if (ranked->is_chosen)
			json_array_append_new(chosen, json_count(routine->id));
		if (ranked->is_chosen || routine->id < options->listings)
			json_object_set_new(function, "source",
					    listing_create(sources, ranked->subject->provenance,
							   routine, ranked->subject->scale));
		json_array_append_new(functions, function);
	}
	json_object_set_new(report, "binaries", binaries);
	json_object_set_new(report, "functions", functions);
	json_object_set_new(report, "chosen", chosen);
	describe_sites(model, options->max_sites, report);
}
