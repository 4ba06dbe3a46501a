#include "gcda/cut.h"

#include "profile/naming.h"

#define MAX_STRETCH_INSTRUCTIONS 2000
#define MAX_INSTRUCTIONS_FROM_COMPARISON 4

#define WEIGHT_OF_OWN_MARKER 2
/* Code that a jump leads into may have been merged with a copy, and then has one copy's markers. */
#define WEIGHT_OF_SHARED_MARKER 0.4
/* A marker at the target of a jump may be the last one of the code above it. */
#define WEIGHT_OF_DOUBTFUL_MARKER 0.15

struct cutter {
	const struct quarry *quarry;
	struct routine *routine;
	struct decoding decoding;
	uint64_t entry;
	GHashTable *anchors; /* their indices plus 1, by struct decoded */
	GHashTable
		*stretches[2]; /* by their first struct decoded, and whether a jump leads there */
};

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define for_each_count_from(item, counts, address)                                         \
	for (const struct flow_count *item = first_count_from(counts, address); item;      \
	     item = item + 1 < &g_array_index(counts, struct flow_count, (counts)->len) && \
				    item[1].from == item->from                             \
			    ? item + 1                                                     \
			    : NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

static const struct flow_count *first_count_from(const GArray *counts, uint64_t from)
{
	unsigned int index = address_lower_bound(counts, from);

	return index < counts->len && g_array_index(counts, struct flow_count, index).from == from
		       ? &g_array_index(counts, struct flow_count, index)
		       : NULL;
}

static const struct decoded *find(const struct cutter *cutter, uint64_t elf_vaddr)
{
	return decoding_find(&cutter->decoding, elf_vaddr);
}

static const struct decoded *following(const struct cutter *cutter, const struct decoded *decoded)
{
	return find(cutter, instruction_end(&decoded->instruction));
}

static const struct decoded *preceding(const struct cutter *cutter, const struct decoded *decoded)
{
	return (const char *)decoded > cutter->decoding.instructions->data &&
			       instruction_end(&decoded[-1].instruction) ==
				       decoded->instruction.elf_vaddr
		       ? decoded - 1
		       : NULL;
}

static const struct decoded *target_of(const struct cutter *cutter, const struct decoded *decoded)
{
	return find(cutter, instruction_target(&decoded->instruction));
}

/* By calls and returns, as opposed to the function's own jumps. */
static double count_arrivals(const struct cutter *cutter, uint64_t elf_vaddr)
{
	double sum = 0;

	for_each_count_from(arrival, cutter->quarry->arrivals, elf_vaddr)
	{
		const struct decoded *source = find(cutter, arrival->to);

		if (!source || source->instruction.kind == INSTRUCTION_CALL ||
		    source->instruction.kind == INSTRUCTION_RETURN)
			sum += (double)arrival->count;
	}
	return sum;
}

static bool jumps_within(const struct cutter *cutter, const struct decoded *decoded)
{
	for_each_count_from(branch, cutter->quarry->flow->branches, decoded->instruction.elf_vaddr)
	{
		if (branch->to != cutter->entry && find(cutter, branch->to))
			return true;
	}
	return !decoded->count;
}

/* STEP_WORK or STEP_GOTO if it is no anchor. */
static enum step_kind kind_of(const struct cutter *cutter, const struct decoded *decoded)
{
	switch (decoded->instruction.kind) {
	case INSTRUCTION_CONDITIONAL_JUMP:
		return STEP_IF;
	case INSTRUCTION_JUMP:
		return target_of(cutter, decoded) ? STEP_GOTO : STEP_CALL;
	case INSTRUCTION_INDIRECT_JUMP:
		return jumps_within(cutter, decoded) ? STEP_SWITCH : STEP_CALL;
	case INSTRUCTION_CALL:
		return STEP_CALL;
	case INSTRUCTION_RETURN:
		return STEP_RETURN;
	default:
		return STEP_WORK;
	}
}

static struct condition condition_of(const struct cutter *cutter, const struct decoded *jump)
{
	const struct decoded *decoded = jump->operation.compares ? jump : preceding(cutter, jump);
	enum relation relation = jump->operation.condition.relation;

	for (int i = 0; decoded && i < MAX_INSTRUCTIONS_FROM_COMPARISON; i++) {
		if (decoded != jump && decoded->instruction.kind > INSTRUCTION_PADDING)
			break;
		if (decoded->operation.compares)
			return (struct condition){ relation,
						   decoded->operation.condition.has_constant,
						   decoded->operation.condition.constant };
		decoded = preceding(cutter, decoded);
	}
	return (struct condition){ relation };
}

static uint32_t anchor_index(struct cutter *cutter, const struct decoded *decoded)
{
	const struct instruction *instruction = &decoded->instruction;
	uint32_t known = GPOINTER_TO_UINT(g_hash_table_lookup(cutter->anchors, decoded));
	GArray *anchors = cutter->routine->anchors;

	if (known)
		return known - 1;

	struct anchor anchor = { kind_of(cutter, decoded), .inlining = decoded->inlining,
				 .place = decoded->place, .count = (double)decoded->count };

	if (anchor.kind == STEP_IF)
		anchor.condition = condition_of(cutter, decoded);
	if (anchor.kind == STEP_CALL) {
		anchor.is_tail_call = instruction->kind != INSTRUCTION_CALL;
		anchor.is_indirect =
			!instruction->displacement && instruction->kind != INSTRUCTION_JUMP;
		if (!anchor.is_indirect)
			anchor.callee =
				quarry_symbol(cutter->quarry, instruction_target(instruction));
		anchor.calls_part = anchor.callee && strstr(anchor.callee, ".part.");
	}
	g_array_append_val(anchors, anchor);
	g_hash_table_insert(cutter->anchors, (void *)decoded, GUINT_TO_POINTER(anchors->len));
	return anchors->len - 1;
}

static void add_clues(const struct cutter *cutter, struct clues *clues,
		      const struct decoded *decoded, double weight)
{
	for (uint32_t i = 0; i < decoded->markers; i++) {
		struct marker marker = { g_array_index(cutter->decoding.markers, uint64_t,
						       decoded->first_marker + i),
					 weight };

		g_array_append_val(clues->markers, marker);
	}
	places_add(clues->places, decoded->place);
	for (const struct inlining *inlining = decoded->inlining; inlining;
	     inlining = inlining->caller)
		places_add(clues->sites, inlining->site);
	clues->selects |= decoded->operation.selects;
}

static bool is_fallen_into(const struct cutter *cutter, const struct decoded *decoded)
{
	const struct decoded *above = preceding(cutter, decoded);

	return above && instruction_goes_on(&above->instruction) &&
	       above->instruction.kind != INSTRUCTION_PADDING;
}

static void walk(struct cutter *cutter, struct stretch *stretch, const struct decoded *decoded,
		 bool has_jumped)
{
	bool is_shared = false;

	for (int i = 0; decoded && i < MAX_STRETCH_INSTRUCTIONS; i++) {
		bool is_doubtful = has_jumped && is_fallen_into(cutter, decoded);
		enum step_kind kind = kind_of(cutter, decoded);

		is_shared |= is_doubtful || (has_jumped && i);
		add_clues(cutter, &stretch->clues, decoded,
			  is_doubtful ? WEIGHT_OF_DOUBTFUL_MARKER
			  : is_shared ? WEIGHT_OF_SHARED_MARKER
				      : WEIGHT_OF_OWN_MARKER);
		if (kind != STEP_WORK && kind != STEP_GOTO) {
			stretch->end = anchor_index(cutter, decoded);
			return;
		}
		has_jumped = kind == STEP_GOTO;
		decoded = has_jumped ? target_of(cutter, decoded) : following(cutter, decoded);
	}
}

/* `first` may be NULL. */
static struct departure depart(struct cutter *cutter, const struct decoded *first, bool has_jumped,
			       double count)
{
	struct stretch *stretch = g_hash_table_lookup(cutter->stretches[has_jumped], first);

	if (!stretch) {
		struct clues *clues;

		stretch = g_new(struct stretch, 1);
		stretch->end = NO_ANCHOR;
		clues_init(clues = &stretch->clues);
		walk(cutter, stretch, first, has_jumped);
		places_order(clues->sites);
		g_array_append_vals(clues->places, clues->sites->data, clues->sites->len);
		places_order(clues->places);
		g_ptr_array_add(cutter->routine->stretches, stretch);
		g_hash_table_insert(cutter->stretches[has_jumped], (void *)first, stretch);
	}
	return (struct departure){ stretch, has_jumped, count };
}

static void add_departure(struct cutter *cutter, GArray *departures, const struct decoded *first,
			  bool has_jumped, double count)
{
	struct departure departure = depart(cutter, first, has_jumped, count);

	g_array_append_val(departures, departure);
}

static GArray *list_departures(struct cutter *cutter, const struct decoded *decoded,
			       enum step_kind kind)
{
	const struct instruction *instruction = &decoded->instruction;
	GArray *departures = array_create(struct departure);

	if (kind == STEP_IF) {
		add_departure(cutter, departures, following(cutter, decoded), false,
			      (double)(decoded->count - decoded->ending));
		add_departure(cutter, departures, target_of(cutter, decoded), true,
			      (double)decoded->ending);
	} else if (kind == STEP_SWITCH) {
		for_each_count_from(branch, cutter->quarry->flow->branches, instruction->elf_vaddr)
			add_departure(cutter, departures, find(cutter, branch->to), true,
				      (double)branch->count);
	} else if (instruction->kind == INSTRUCTION_CALL) {
		add_departure(cutter, departures, following(cutter, decoded), false,
			      count_arrivals(cutter, instruction_end(instruction)));
	}
	return departures;
}

static GArray *list_targets(const struct cutter *cutter, const struct decoded *call)
{
	GArray *targets = array_create(struct site_target);
	struct site_target elsewhere = { NULL, (double)call->count };

	for_each_count_from(branch, cutter->quarry->flow->branches, call->instruction.elf_vaddr)
	{
		const char *symbol = quarry_symbol(cutter->quarry, branch->to);
		g_autofree char *stem = symbol ? naming_stem(symbol) : NULL;
		struct site_target target = {
			stem ? g_string_chunk_insert_const(cutter->quarry->names, stem) : NULL,
			(double)branch->count
		};

		g_array_append_val(targets, target);
		elsewhere.count -= target.count;
	}
	if (elsewhere.count > 0)
		g_array_append_val(targets, elsewhere);
	return targets;
}

static void add_anchor_that_ran(struct cutter *cutter, const struct decoded *decoded,
				enum step_kind kind)
{
	uint32_t index = anchor_index(cutter, decoded);
	/* This adds anchors, and so moves them. */
	GArray *departures = list_departures(cutter, decoded, kind);
	struct anchor *anchor = &g_array_index(cutter->routine->anchors, struct anchor, index);

	anchor->departures = departures;
	anchor->targets = kind == STEP_CALL ? list_targets(cutter, decoded) : NULL;
}

struct routine *cut_routine(const struct quarry *quarry, const struct function *function)
{
	auto_ptr(routine) routine = routine_create();
	g_autoptr(GHashTable) anchors = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) fallen_into = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) jumped_to = g_hash_table_new(NULL, NULL);
	struct cutter cutter = { quarry,
				 routine,
				 .entry = function_entry(function),
				 anchors,
				 { fallen_into, jumped_to } };

	decoding_init(&cutter.decoding, quarry, function, routine);
	if (!naming_is_gcc_part(quarry->program->symbols, function))
		routine->entry = depart(&cutter, find(&cutter, cutter.entry), false,
					count_arrivals(&cutter, cutter.entry));
	array_for_each(const struct decoded, decoded, cutter.decoding.instructions) {
		enum step_kind kind = decoded->count ? kind_of(&cutter, decoded) : STEP_WORK;

		if (kind != STEP_WORK && kind != STEP_GOTO)
			add_anchor_that_ran(&cutter, decoded, kind);
	}
	decoding_deinit(&cutter.decoding);
	return routine->inlinings->len ? g_steal_pointer(&routine) : NULL;
}
