/*
 * A graph does not say which inlined function a statement is from. So each file is cut at the
 * declarations of its functions, which are paired by name, and the lines below each pair are
 * aligned by their columns and calls.
 */
#include "gcda/drift.h"

#include "profile/alignment.h"

/* An alignment finds shifts of this many lines. A long function can gather more, piece by piece. */
#define REACH 64
#define LINES_PER_PIECE 256
#define LINES_THAT_CONFIRM_A_SHIFT 16
#define MIN_SHARE_OF_MOVED_FUNCTION 0.7

struct drift {
	GHashTable *rows; /* new ones, by old ones */
};

struct survey {
	const struct sketch *old;
	const struct sketch *new;
	struct drift *drift;
	GHashTable *headings; /* lists of the new ones, by their names */
	GHashTable *kept;     /* new rows that have an old one */
	GHashTable *changed;  /* new rows amid an edit */

	/* Of the file that is being read. */
	uint32_t old_file;
	uint32_t new_file; /* another one, if functions have moved there */
	int64_t shift;
	int64_t last_kept;  /* a new line */
	bool has_lost_line; /* since then */
};

void drift_destroy(struct drift *drift)
{
	if (!drift)
		return;
	g_hash_table_unref(drift->rows);
	g_free(drift);
}

static void *key_of(uint64_t place)
{
	return GSIZE_TO_POINTER(place >> PLACE_COLUMN_BITS);
}

uint64_t drift_follow(const struct drift *drift, uint64_t place)
{
	uint64_t row = GPOINTER_TO_SIZE(g_hash_table_lookup(drift->rows, key_of(place)));

	return row ? row + place_column(place) : 0;
}

static uint64_t old_row(const struct survey *survey, int64_t line)
{
	return place_at(survey->old_file, MAX(line, 0), 0);
}

static uint64_t new_row(const struct survey *survey, int64_t line)
{
	return place_at(survey->new_file, MAX(line, 0), 0);
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
/* Points `item` at each element of an ordered GArray that starts with a place in [start, end). */
#define for_each_between(type, item, array, start, end)                                            \
	for (const type *item =                                                                    \
		     (array)->len ? &g_array_index(array, type, address_lower_bound(array, start)) \
				  : NULL;                                                          \
	     item && item < &g_array_index(array, type, (array)->len) &&                           \
	     *(const uint64_t *)item < (end);                                                      \
	     item++)
/* NOLINTEND(bugprone-macro-parentheses) */

static void note_change(struct survey *survey, int64_t next_kept)
{
	for_each_between(uint64_t, mark, survey->new->marks, new_row(survey, survey->last_kept + 1),
			 new_row(survey, next_kept))
		g_hash_table_add(survey->changed, key_of(*mark));
}

static void keep_line(struct survey *survey, int64_t line, int64_t shift)
{
	uint64_t row = new_row(survey, line + shift);

	if (shift != survey->shift || survey->has_lost_line)
		note_change(survey, line + shift);
	g_hash_table_insert(survey->drift->rows, key_of(old_row(survey, line)),
			    GSIZE_TO_POINTER(row));
	g_hash_table_add(survey->kept, key_of(row));
	survey->shift = shift;
	survey->last_kept = line + shift;
	survey->has_lost_line = false;
}

/* Of the columns of the old lines in [start, end), the share that the new source has at a shift. */
static double share_in_place(const struct survey *survey, int64_t start, int64_t end, int64_t shift)
{
	unsigned int all = 0, found = 0;

	for_each_between(uint64_t, mark, survey->old->marks, old_row(survey, start),
			 old_row(survey, end))
	{
		if (place_column(*mark) >= MARK_CALL)
			continue;
		all++;
		found +=
			places_have(survey->new->marks, new_row(survey, place_line(*mark) + shift) +
								place_column(*mark));
	}
	return (double)found / MAX(all, 1);
}

/* The rows in [start, end), with offsets from the line `origin`. */
static GArray *cut_marks(const struct sketch *sketch, int64_t origin, uint64_t start, uint64_t end)
{
	GArray *marks = array_create(struct mark);

	for_each_between(uint64_t, place, sketch->marks, start, end) g_array_append_vals(
		marks, &(struct mark){ place_line(*place) - origin, place_column(*place) }, 1);
	return marks;
}

struct move {
	int64_t line;
	int64_t shift;
	bool is_gone;
};

/* The graphs have more columns and other calls, also where nothing has changed. */
static bool fits_where_it_is(const struct survey *survey, struct move move)
{
	int64_t end = move.line + (move.is_gone ? 1 : LINES_THAT_CONFIRM_A_SHIFT);

	return share_in_place(survey, move.line, end, survey->shift) >=
	       (move.is_gone ? 1 : share_in_place(survey, move.line, end, move.shift));
}

/* `next` is that of the line below, or NULL. */
static void follow_line(struct survey *survey, struct move move, const struct move *next)
{
	/* A new branch can look just like the old one below it, which belongs with its body. */
	if (next && !next->is_gone && next->shift > move.shift &&
	    share_in_place(survey, move.line, move.line + 1, next->shift) == 1)
		move = (struct move){ move.line, next->shift };
	if ((!move.is_gone && move.shift == survey->shift) || fits_where_it_is(survey, move))
		keep_line(survey, move.line, survey->shift);
	else if (!move.is_gone)
		keep_line(survey, move.line, move.shift);
	else
		survey->has_lost_line = true;
}

static void align_piece(struct survey *survey, int64_t start, int64_t end)
{
	int64_t origin = start - REACH, shift = survey->shift;
	g_autoptr(GArray) old =
		cut_marks(survey->old, origin, old_row(survey, start), old_row(survey, end));

	if (!old->len)
		return;

	g_autoptr(GArray) new = cut_marks(survey->new, origin + shift,
					  new_row(survey, MAX(origin + shift, survey->last_kept)),
					  new_row(survey, end + shift + REACH));
	auto_ptr(alignment) alignment =
		alignment_create(&(struct outlined){ old }, &(struct outlined){ new }, NULL);
	g_autoptr(GArray) moves = array_create(struct move);

	array_for_each(const struct mark, mark, old) {
		int offset = new->len ? alignment_find(alignment, mark->line_offset) : LINE_IS_GONE;
		struct move move = { origin + mark->line_offset, shift, offset == LINE_IS_GONE };

		move.shift += move.is_gone ? 0 : offset - mark->line_offset;
		if (!moves->len || mark[-1].line_offset != mark->line_offset)
			g_array_append_val(moves, move);
	}
	for (unsigned int i = 0; i < moves->len; i++) {
		const struct move *move = &g_array_index(moves, struct move, i);

		follow_line(survey, *move, i + 1 < moves->len ? move + 1 : NULL);
	}
}

/* A namesake in another file is taken for the same function only if it looks much the same. */
static bool has_moved(const struct survey *survey, int64_t start, int64_t end,
		      const struct heading *partner)
{
	int64_t shift = partner ? place_line(partner->row) - start : survey->shift;

	return !g_hash_table_contains(survey->kept, key_of(new_row(survey, start + shift))) &&
	       share_in_place(survey, start + 1, end, shift) >= MIN_SHARE_OF_MOVED_FUNCTION;
}

/* The old lines in [start, end). Without a partner they stay where the code above them puts them.
 */
static void follow_section(struct survey *survey, int64_t start, int64_t end,
			   const struct heading *partner)
{
	const GArray *marks = survey->old->marks;
	unsigned int after = address_lower_bound(marks, old_row(survey, end));

	if (survey->old_file != survey->new_file && !has_moved(survey, start, end, partner))
		return;
	/* Overloads share a name, so the code below has a say too. */
	if (partner && share_in_place(survey, start, end, place_line(partner->row) - start) >=
			       share_in_place(survey, start, end, survey->shift))
		survey->shift = place_line(partner->row) - start;
	survey->last_kept = start + survey->shift;
	survey->has_lost_line = false;
	if (!partner) {
		for_each_between(uint64_t, mark, marks, old_row(survey, start),
				 old_row(survey, end))
			keep_line(survey, place_line(*mark), survey->shift);
		return;
	}
	keep_line(survey, start, survey->shift);
	if (!after || g_array_index(marks, uint64_t, after - 1) < old_row(survey, start))
		return;
	end = place_line(g_array_index(marks, uint64_t, after - 1)) + 1;
	/* The line of the declaration has other columns on each side. */
	for (start++; start < end; start += LINES_PER_PIECE)
		align_piece(survey, start, MIN(start + LINES_PER_PIECE, end));
	if (survey->has_lost_line)
		note_change(survey, end + survey->shift);
}

/* GCC's debug info has only the plain name of a C++ function that is local to its file. */
static bool is_mangled_form(const char *symbol, const char *name)
{
	int length = (int)strcspn(name, "<");
	char part[128];

	g_snprintf(part, sizeof(part), "%d%.*s", length, length, name);
	return g_str_has_prefix(symbol, "_Z") && strstr(symbol, part);
}

static void prefer_nearer(const struct heading **best, const struct heading *heading,
			  uint64_t expected)
{
	if (place_file(heading->row) == place_file(expected) &&
	    (!*best ||
	     ABS((int64_t)(heading->row - expected)) < ABS((int64_t)((*best)->row - expected))))
		*best = heading;
}

static const struct heading *find_partner(const struct survey *survey, const struct heading *old)
{
	const GPtrArray *namesakes = g_hash_table_lookup(survey->headings, old->name);
	uint64_t expected = new_row(survey, place_line(old->row) + survey->shift);
	const struct heading *best = NULL;

	for (unsigned int i = 0; namesakes && i < namesakes->len; i++)
		prefer_nearer(&best, namesakes->pdata[i], expected);
	if ((best && best->row == expected) || g_str_has_prefix(old->name, "_Z"))
		return best;
	for_each_between(struct heading, new, survey->new->headings, new_row(survey, 0),
			 new_row(survey, PLACE_MAX_LINE))
	{
		if (is_mangled_form(new->name, old->name))
			prefer_nearer(&best, new, expected);
	}
	return best;
}

/* A lambda, or a method of a local class, goes with the function around it. */
static bool is_nested(const struct heading *heading)
{
	return g_str_has_prefix(heading->name, "_ZZ") ||
	       g_str_has_prefix(heading->name, "operator()");
}

static void follow_file(struct survey *survey, uint32_t old_file, uint32_t new_file)
{
	const struct heading *partner = NULL;
	int64_t start = 1;

	survey->old_file = old_file;
	survey->new_file = new_file;
	survey->shift = 0;
	for_each_between(struct heading, heading, survey->old->headings, old_row(survey, 0),
			 old_row(survey, PLACE_MAX_LINE))
	{
		if (is_nested(heading))
			continue;
		if (place_line(heading->row) > start) {
			follow_section(survey, start, place_line(heading->row), partner);
			start = place_line(heading->row);
			partner = NULL;
		}
		partner = partner ?: find_partner(survey, heading);
	}
	follow_section(survey, start, PLACE_MAX_LINE, partner);
}

static bool has_file(const struct sketch *sketch, uint32_t file)
{
	unsigned int first = address_lower_bound(sketch->marks, place_at(file, 0, 0));

	return first < sketch->marks->len &&
	       place_file(g_array_index(sketch->marks, uint64_t, first)) == file;
}

/* For the files that the unit does not have, but some of whose functions it has. */
static void follow_moved_files(struct survey *survey)
{
	uint32_t done = UINT32_MAX;

	array_for_each(const struct heading, old, survey->old->headings) {
		if (place_file(old->row) == done)
			continue;

		const GPtrArray *namesakes = g_hash_table_lookup(survey->headings, old->name);
		const struct heading *new = namesakes ? namesakes->pdata[0] : NULL;

		if (!new || g_hash_table_contains(survey->kept, key_of(new->row)))
			continue;
		done = place_file(old->row);
		if (!has_file(survey->new, done))
			follow_file(survey, done, place_file(new->row));
	}
}

static void mark_edits(const struct survey *survey, struct graph *graph)
{
	graph->is_edited = false;
	array_for_each(const struct step, step, graph->steps)
		graph->is_edited |= g_hash_table_contains(survey->changed, key_of(step->place));
	array_for_each(struct step, step, graph->steps)
		step->is_new = graph->is_edited && step->place &&
			       !g_hash_table_contains(survey->kept, key_of(step->place));
}

struct drift *drift_create(const struct sketch *recorded, struct gimple_unit *unit)
{
	g_autoptr(GHashTable) headings = string_map_create((GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GHashTable) kept = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) changed = g_hash_table_new(NULL, NULL);
	struct survey survey = { recorded, &unit->sketch, g_new(struct drift, 1), headings,
				 kept,	   changed,	  .new_file = UINT32_MAX };

	survey.drift->rows = g_hash_table_new(NULL, NULL);
	array_for_each(struct heading, heading, unit->sketch.headings)
		string_map_append(headings, heading->name, heading);
	array_for_each(const uint64_t, mark, unit->sketch.marks) {
		if (place_file(*mark) != survey.new_file)
			follow_file(&survey, place_file(*mark), place_file(*mark));
	}
	follow_moved_files(&survey);
	ptr_array_for_each(struct graph, graph, unit->graphs)
		mark_edits(&survey, graph);
	return survey.drift;
}
