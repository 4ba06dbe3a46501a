/*
 * That a line offset still has code proves little: after an edit, the next statement stands there.
 * So a function's old lines are aligned with its new ones by their marks, in the cheapest sequence
 * of shifts that keeps their order (Viterbi's algorithm).
 */
#include "profile/alignment.h"

#include <string.h>

#define MAX_SHIFT 64
#define UNSHIFTED MAX_SHIFT
#define REWRITTEN (2 * MAX_SHIFT + 1) /* the state in which no shift explains the lines */
#define STATES (REWRITTEN + 1)

/* scripts/bench/staleness measures how well these do. */
struct costs {
	unsigned int edit;
	unsigned int missing_line;
	unsigned int rewritten_line;
	unsigned int shifted_line;
};

static const struct costs with_columns = { 70, 90, 100, 1 };
/* Optimizers drop lines too, so with nothing else to go by, one is no reason to assume an edit. */
static const struct costs without_columns = { 300, 100, 60, 10 };

#define COST_OF_LOST_MARKS 100 /* if all are lost */
#define COST_OF_NEW_MARKS 30
#define COST_OF_NEW_INDENT 25
#define COST_OF_NO_COLUMN 50
#define COST_OF_MISPLACED_CALL 200

/* Those of one line: its columns, and then its calls. */
struct marks {
	const struct mark *first;
	unsigned int columns;
	unsigned int calls;
};

struct likeness {
	unsigned int cost;
	bool is_same_statement;
};

struct place {
	uint16_t old_offset;
	int shift;
	bool is_gone;
	unsigned int cost;
};

struct pairing {
	GArray *old;	   /* struct marks */
	struct marks *new; /* by offset */
	unsigned int new_length;
	GHashTable *new_calls;
	bool has_columns;
	const struct outline *new_outline;
};

static GArray *split_into_lines(const struct outlined *function)
{
	GArray *lines = array_create(struct marks);

	array_for_each(const struct mark, mark, function->marks) {
		if (!lines->len || mark->line_offset != mark[-1].line_offset)
			g_array_append_vals(lines, &(struct marks){ mark }, 1);

		struct marks *line = &g_array_index(lines, struct marks, lines->len - 1);

		/* Whether a line also has code without a column is a matter of chance. */
		if (line->first != mark && line->first->value == MARK_NO_COLUMN &&
		    mark->value < MARK_CALL)
			line->first = mark;
		else
			++*(mark->value < MARK_CALL ? &line->columns : &line->calls);
	}
	return lines;
}

/* Bit 0 for LLVM's columns, and bit 1 for GCC's. */
static unsigned int kinds_of_column(const struct outlined *function)
{
	unsigned int kinds = 0;

	array_for_each(const struct mark, mark, function->marks) {
		if (mark->value != MARK_NO_COLUMN && mark->value < MARK_CALL)
			kinds |= mark->value & MARK_GCC_COLUMN ? 2 : 1;
	}
	return kinds;
}

static unsigned int count_shared(const struct mark *a, unsigned int a_length, const struct mark *b,
				 unsigned int b_length, int indent)
{
	unsigned int shared = 0;

	for (unsigned int i = 0, j = 0; i < a_length && j < b_length;) {
		int order = COMPARE(a[i].value + indent, b[j].value);

		shared += !order;
		i += order <= 0;
		j += order >= 0;
	}
	return shared;
}

static bool callee_is_renamed(const struct pairing *pairing, const struct marks *old,
			      const struct marks *new)
{
	return pairing->new_outline &&
	       !outline_may_have_callee(pairing->new_outline, old->first[old->columns].value) &&
	       new->first[new->columns].value != MARK_CALL;
}

static struct likeness compare_by_columns(const struct pairing *pairing, const struct marks *old,
					  const struct marks *new)
{
	unsigned int columns = count_shared(old->first, old->columns, new->first, new->columns, 0);
	unsigned int calls = count_shared(old->first + old->columns, old->calls,
					  new->first + new->columns, new->calls, 0);
	unsigned int old_all = MAX(old->columns + old->calls, 1),
		     new_all = MAX(new->columns + new->calls, 1);
	bool is_indented = columns < old->columns && old->columns == new->columns &&
			   (old->columns > 1 || calls) &&
			   count_shared(old->first, old->columns, new->first, new->columns,
					new->first->value - old->first->value) == old->columns;
	unsigned int shared = (is_indented ? old->columns : columns) + calls;
	bool calls_another =
		old->calls && new->calls && !calls && !callee_is_renamed(pairing, old, new);

	/* Such code, as a prologue, says only that the line is there. */
	if ((old->first->value == MARK_NO_COLUMN) != (new->first->value == MARK_NO_COLUMN))
		return (struct likeness){ COST_OF_NO_COLUMN, !calls_another };
	return (struct likeness){ COST_OF_LOST_MARKS * (old_all - shared) / old_all +
					  COST_OF_NEW_MARKS * (new_all - shared) / new_all +
					  (is_indented ? COST_OF_NEW_INDENT : 0),
				  shared && 2 * shared >= MIN(old_all, new_all) && !calls_another };
}

static struct likeness compare_by_calls(const struct pairing *pairing, const struct marks *old,
					const struct marks *new)
{
	for (unsigned int i = old->columns; i < old->columns + old->calls; i++) {
		if (g_hash_table_contains(pairing->new_calls,
					  GUINT_TO_POINTER(old->first[i].value)) &&
		    (!new ||
		     !count_shared(&old->first[i], 1, new->first + new->columns, new->calls, 0)))
			return (struct likeness){ COST_OF_MISPLACED_CALL, true };
	}
	return (struct likeness){ 0, true };
}

static const struct costs *costs_of(const struct pairing *pairing)
{
	return pairing->has_columns ? &with_columns : &without_columns;
}

static struct likeness compare(const struct pairing *pairing, const struct marks *old, int state)
{
	int offset = old->first->line_offset + state - UNSHIFTED;

	if (state == REWRITTEN)
		return (struct likeness){ costs_of(pairing)->rewritten_line, false };

	const struct marks *new =
		offset >= 0 && offset < (int)pairing->new_length && pairing->new[offset].first
			? &pairing->new[offset]
			: NULL;
	struct likeness likeness = { 0, true };

	if (!pairing->has_columns)
		likeness = compare_by_calls(pairing, old, new);
	else if (new)
		likeness = compare_by_columns(pairing, old, new);
	likeness.cost += new ? 0 : costs_of(pairing)->missing_line;
	likeness.cost += state == UNSHIFTED ? 0 : costs_of(pairing)->shifted_line;
	likeness.is_same_statement &= offset >= 0;
	return likeness;
}

/* Turns the costs of reaching each state at one line into those at the next, `gap` lines on. */
static void step(uint64_t costs[STATES], uint8_t origins[STATES], int gap, unsigned int edit)
{
	uint64_t before[STATES];
	int cheapest = REWRITTEN, seen = 0;

	memcpy(before, costs, sizeof(before));
	for (int state = 0; state < STATES; state++) {
		/* A line cannot come to stand above the one before it. */
		for (; seen < REWRITTEN && seen <= state + gap; seen++)
			cheapest = before[seen] < before[cheapest] ? seen : cheapest;
		origins[state] = before[cheapest] + edit < before[state] ? cheapest : state;
		costs[state] = MIN(before[cheapest] + edit, before[state]);
	}
}

/* Of two old lines that claim one new line, the more alike keeps it. */
static void settle_claims(GArray *places)
{
	g_autoptr(GHashTable) claims = g_hash_table_new(NULL, NULL);

	array_for_each(struct place, place, places) {
		void *offset = GINT_TO_POINTER(place->old_offset + place->shift);
		struct place *rival = g_hash_table_lookup(claims, offset);

		if (place->is_gone)
			continue;
		if (rival)
			(rival->cost > place->cost ? rival : place)->is_gone = true;
		if (!place->is_gone)
			g_hash_table_insert(claims, offset, place);
	}
}

static GArray *find_places(const struct pairing *pairing)
{
	const struct marks *old = (const struct marks *)(void *)pairing->old->data;
	unsigned int lines = pairing->old->len, edit = costs_of(pairing)->edit;
	GArray *places = g_array_set_size(array_create(struct place), lines);
	g_autofree uint8_t *origins = g_new0(uint8_t, (size_t)lines *STATES);
	uint64_t costs[STATES];
	int best = UNSHIFTED;

	for (int state = 0; state < STATES; state++)
		costs[state] = state == UNSHIFTED ? 0 : edit;
	for (size_t i = 0; i < lines; i++) {
		if (i)
			step(costs, &origins[i * STATES],
			     old[i].first->line_offset - old[i - 1].first->line_offset, edit);
		for (int state = 0; state < STATES; state++)
			costs[state] += compare(pairing, &old[i], state).cost;
	}
	for (int state = 0; state < STATES; state++)
		best = costs[state] < costs[best] ? state : best;
	for (size_t i = lines; i--; best = origins[i * STATES + best]) {
		struct likeness likeness = compare(pairing, &old[i], best);

		g_array_index(places, struct place, i) =
			(struct place){ old[i].first->line_offset, best - UNSHIFTED,
					!likeness.is_same_statement, likeness.cost };
	}
	settle_claims(places);
	return places;
}

/* As nearly all functions are, which spares the search. */
static bool is_unchanged(const struct pairing *pairing)
{
	array_for_each(const struct marks, line, pairing->old) {
		if (compare(pairing, line, UNSHIFTED).cost)
			return false;
	}
	return true;
}

struct alignment *alignment_create(const struct outlined *old, const struct outlined *new,
				   const struct outline *new_outline)
{
	g_autoptr(GArray) old_lines = split_into_lines(old), new_lines = split_into_lines(new);
	g_autoptr(GHashTable) new_calls = g_hash_table_new(NULL, NULL);
	unsigned int new_length =
		new->marks->len
			? g_array_index(new->marks, struct mark, new->marks->len - 1).line_offset +
				  1
			: 0;
	g_autofree struct marks *by_offset = g_new0(struct marks, new_length + 1);
	const struct pairing pairing = { old_lines,
					 by_offset,
					 new_length,
					 new_calls,
					 kinds_of_column(old) & kinds_of_column(new),
					 new_outline };
	struct alignment *alignment = g_new0(struct alignment, 1);

	array_for_each(const struct marks, line, new_lines)
		by_offset[line->first->line_offset] = *line;
	array_for_each(const struct mark, mark, new->marks) {
		if (!pairing.has_columns && mark->value >= MARK_CALL)
			g_hash_table_add(new_calls, GUINT_TO_POINTER(mark->value));
	}
	alignment->is_reliable = pairing.has_columns;
	alignment->places = is_unchanged(&pairing) ? NULL : find_places(&pairing);
	return alignment;
}

void alignment_destroy(struct alignment *alignment)
{
	if (!alignment)
		return;
	g_clear_pointer(&alignment->places, g_array_unref);
	g_free(alignment);
}

const struct alignment *aligner_get(struct aligner *aligner, const char *name)
{
	const struct outlined *old = outline_find_profiled(aligner->old, name);
	const struct outlined *new = outline_find_profiled(aligner->new, name);

	if (!old || !new)
		return NULL;
	if (!aligner->done)
		aligner->done = g_hash_table_new_full(NULL, NULL, NULL, alignment_free);
	if (!g_hash_table_contains(aligner->done, old))
		g_hash_table_insert(aligner->done, (void *)old,
				    alignment_create(old, new, aligner->new));
	return g_hash_table_lookup(aligner->done, old);
}

void aligner_deinit(struct aligner *aligner)
{
	g_clear_pointer(&aligner->done, g_hash_table_unref);
}

int alignment_find(const struct alignment *alignment, uint16_t line_offset)
{
	const GArray *places = alignment->places;
	unsigned int low = 0;

	if (!places || line_offset >= FIRST_NEGATIVE_OFFSET)
		return line_offset;
	/* A line that the outline lacks goes with the one above it. */
	for (unsigned int high = places->len; high - low > 1;) {
		unsigned int middle = (low + high) / 2;

		*(g_array_index(places, struct place, middle).old_offset <= line_offset ? &low
											: &high) =
			middle;
	}

	const struct place *place = &g_array_index(places, struct place, low);

	return place->is_gone ? LINE_IS_GONE : MAX(line_offset + place->shift, LINE_IS_GONE);
}
