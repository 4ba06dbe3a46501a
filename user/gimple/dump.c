/*
 * The dump shows each function after GCC has added its counters and renumbered its blocks. So only
 * the statements that count tie it to the .gcno file: a counter runs as often as its block.
 */
#include "gimple/dump.h"

#include <stdlib.h>

#include "base/read.h"
#include "gimple/statement.h"

#define BLOCK_HEADER ";;   basic block "
#define SUCCESSORS ";;    succ:"
#define INLINE_ENTRY "# DEBUG INLINE_ENTRY "
#define JUMP "goto <bb "

#define PROFILER "__gcov"
#define ARC_COUNTER "__gcov0."
#define VALUE_COUNTER "&__gcov3."
#define TARGET_COUNTER "&__gcov4."
#define COUNTERS_PER_SITE 3

#define NO_BLOCK UINT32_MAX

struct counter {
	uint64_t index;
	uint32_t block;
};

struct jump {
	uint32_t block_number;
	double odds;
};

struct parser {
	GStringChunk *names;
	struct sketch *sketch;
	const char *flaw;

	/* Of the function that is open. */
	struct graph *graph;
	GHashTable *indices;	/* of blocks, plus 1, by their numbers */
	GHashTable *conditions; /* see expression_condition() */
	GArray *heads;		/* uint32_t: the number of the block that each way leads to */
	GArray *counters;	/* struct counter */
	int next_site;		/* of the next call */
	bool follows_profiler;

	/* Of its last block. */
	GArray *jumps;	    /* struct jump */
	GArray *successors; /* uint32_t */
	unsigned int first_step;
	struct step end;
	bool lists_successors;
	bool tests_for_profiler;
};

static struct graph_block *last_block(const struct parser *parser)
{
	const GArray *blocks = parser->graph->blocks;

	return blocks->len ? &g_array_index(blocks, struct graph_block, blocks->len - 1) : NULL;
}

static void add_way(struct parser *parser, uint32_t block_number, double odds)
{
	g_array_append_vals(parser->graph->ways, &(struct way){ .odds = odds }, 1);
	g_array_append_val(parser->heads, block_number);
	last_block(parser)->all_ways++;
}

/* Without a jump, a block goes on to the `following` one, unless its last call never returns. */
static void add_ways(struct parser *parser, uint32_t following)
{
	const GArray *jumps = parser->jumps, *successors = parser->successors;
	enum step_kind kind = parser->end.kind;
	uint32_t onward = jumps->len
				  ? g_array_index(jumps, struct jump, jumps->len - 1).block_number
				  : following;

	if (kind == STEP_IF && jumps->len != 2)
		parser->flaw = "a branch lacks a side";
	array_for_each(const struct jump, jump, jumps) {
		if (kind == STEP_IF)
			add_way(parser, jump->block_number, jump->odds);
	}
	array_for_each(const uint32_t, successor, successors) {
		if (kind == STEP_SWITCH)
			add_way(parser, *successor, 1.0 / successors->len);
		else if (kind == STEP_GOTO && *successor == onward && !last_block(parser)->all_ways)
			add_way(parser, onward, 1);
	}
	last_block(parser)->normal_ways = last_block(parser)->all_ways;
	array_for_each(const uint32_t, successor, successors) {
		if (kind == STEP_GOTO && *successor != onward && !parser->tests_for_profiler)
			add_way(parser, *successor, 0);
	}
}

static void end_block(struct parser *parser, uint32_t following)
{
	struct graph *graph = parser->graph;
	const struct graph_block *block = last_block(parser);

	if (block) {
		add_ways(parser, following);
		g_array_append_val(graph->steps, parser->end);
	}
	if (block && block->place_count) {
		struct step work = { STEP_WORK, NO_SITE,
				     g_array_index(graph->places, uint64_t,
						   graph->places->len - 1) };

		g_array_insert_val(graph->steps, parser->first_step, work);
	}
	g_array_set_size(parser->jumps, 0);
	g_array_set_size(parser->successors, 0);
	parser->first_step = graph->steps->len;
	parser->end = (struct step){ STEP_GOTO, NO_SITE };
	parser->lists_successors = parser->tests_for_profiler = false;
}

static void read_comment(struct parser *parser, const char *line)
{
	if (g_str_has_prefix(line, BLOCK_HEADER)) {
		uint32_t number = strtoul(line + strlen(BLOCK_HEADER), NULL, 10);

		end_block(parser, number);
		g_array_append_vals(parser->graph->blocks, &(struct graph_block){ 0 }, 1);
		g_hash_table_insert(parser->indices, GUINT_TO_POINTER(number),
				    GUINT_TO_POINTER(parser->graph->blocks->len));
		return;
	}

	bool starts_list = g_str_has_prefix(line, SUCCESSORS);
	const char *rest = line + (starts_list ? strlen(SUCCESSORS) : strlen(";;"));

	parser->lists_successors |= starts_list;
	rest += strspn(rest, " ");
	if (parser->lists_successors && g_ascii_isdigit(*rest))
		g_array_append_vals(parser->successors, &(uint32_t){ strtoul(rest, NULL, 10) }, 1);
}

static void read_jump(struct parser *parser, const char *text)
{
	const char *bracket = strchr(text, '[');
	bool has_odds = bracket && g_ascii_isdigit(bracket[1]);
	struct jump jump = { strtoul(text + strlen(JUMP), NULL, 10),
			     has_odds ? MIN(g_ascii_strtod(bracket + 1, NULL) / 100, 1) : 0.5 };

	g_array_append_val(parser->jumps, jump);
}

/* A statement that GCC added. It has been split if it assigns a `value`. */
static void read_profiler(struct parser *parser, char *text, const char *value)
{
	struct graph *graph = parser->graph;
	char *bracket = strrchr(text, '[');

	if (value && bracket && g_str_has_prefix(text, ARC_COUNTER)) {
		struct counter counter = { strtoull(bracket + 1, NULL, 10),
					   graph->blocks->len - 1 };

		*bracket = '\0';
		if (!graph->name)
			graph->name = g_string_chunk_insert_const(parser->names,
								  text + strlen(ARC_COUNTER));
		g_array_append_val(parser->counters, counter);
	} else if (value && g_str_has_prefix(value, TARGET_COUNTER)) {
		const char *index = strrchr(value, '[') ?: value;

		if (strtoull(index + 1, NULL, 10) !=
		    (uint64_t)COUNTERS_PER_SITE * graph->sites->len)
			parser->flaw = "a function's calls are not numbered in a row";
		parser->next_site = (int)graph->sites->len;
		g_array_set_size(graph->sites, graph->sites->len + 1);
	} else if (strstr(text, VALUE_COUNTER)) {
		graph->value_sites++;
	} else if (value && g_str_has_prefix(value, PROFILER) &&
		   !g_str_has_prefix(value, ARC_COUNTER)) {
		parser->follows_profiler = true;
	}
}

static void add_call(struct parser *parser, char *callee, size_t length, uint64_t place)
{
	struct step call = { STEP_CALL, parser->next_site, place };

	if (call.site == NO_SITE) {
		callee[length] = '\0';
		call.callee = g_string_chunk_insert_const(parser->names, callee + (*callee == '*'));
		sketch_add_call(parser->sketch, place, call.callee);
	}
	parser->next_site = NO_SITE;
	g_array_append_val(parser->graph->steps, call);
}

static void add_work(struct parser *parser, uint64_t place)
{
	GArray *places = parser->graph->places;
	struct graph_block *block = last_block(parser);

	if (!place ||
	    (block->place_count && g_array_index(places, uint64_t, places->len - 1) == place))
		return;
	g_array_append_val(places, place);
	block->place_count++;
}

static void read_operation(struct parser *parser, char *text, uint64_t place)
{
	char *value = statement_split(text), *expression = value ?: text;
	size_t length = expression_callee_length(expression);
	struct condition condition;

	if (g_str_has_prefix(text, PROFILER) || g_str_has_prefix(expression, PROFILER)) {
		read_profiler(parser, text, value);
		return;
	}
	if (value && expression_condition(value, parser->conditions, &condition))
		g_hash_table_insert(parser->conditions, g_strdup(text),
				    g_memdup2(&condition, sizeof(condition)));
	/* Internal functions, whose names start with a dot, become no calls. */
	if (length && *expression != '.' && !g_str_has_prefix(expression, "__builtin_expect"))
		add_call(parser, expression, length, place);
	else if (!g_str_has_prefix(expression, "{CLOBBER"))
		add_work(parser, place);
}

static void read_statement(struct parser *parser, char *text)
{
	uint64_t place = statement_take_places(text, parser->sketch);
	bool follows_profiler = parser->follows_profiler;

	parser->follows_profiler = false;
	if (!strcmp(text, "# DEBUG BEGIN_STMT")) {
		g_array_append_vals(parser->graph->steps,
				    &(struct step){ STEP_MARKER, NO_SITE, place }, 1);
	} else if (g_str_has_prefix(text, INLINE_ENTRY)) {
		sketch_add_heading(
			parser->sketch, place,
			g_string_chunk_insert_const(parser->names, text + strlen(INLINE_ENTRY)));
	} else if (g_str_has_prefix(text, "if (") && follows_profiler) {
		parser->tests_for_profiler = true;
	} else if (g_str_has_prefix(text, "if (")) {
		parser->end = (struct step){ STEP_IF, NO_SITE, place };
		expression_condition(text + strlen("if ("), parser->conditions,
				     &parser->end.condition);
	} else if (g_str_has_prefix(text, JUMP)) {
		read_jump(parser, text);
	} else if (g_str_has_prefix(text, "switch (") || g_str_has_prefix(text, "goto ") ||
		   g_str_has_prefix(text, "eh_dispatch ")) {
		parser->end = (struct step){ STEP_SWITCH, NO_SITE, place };
	} else if (g_str_has_prefix(text, "return ") || !strcmp(text, "return;")) {
		parser->end = (struct step){ STEP_RETURN, NO_SITE, place };
	} else if (!strchr("#/", *text) && !g_str_has_suffix(text, ":")) {
		read_operation(parser, text, place);
	}
}

static void link_function(struct parser *parser)
{
	struct graph *graph = parser->graph;

	array_for_each(uint32_t, head, parser->heads) {
		*head = GPOINTER_TO_UINT(
			g_hash_table_lookup(parser->indices, GUINT_TO_POINTER(*head)));
		if (!(*head)--)
			parser->flaw = "a jump leads to no block";
	}
	g_array_sort(parser->counters, address_compare);
	array_for_each(const struct counter, counter, parser->counters) {
		if (counter->index != graph->counters->len)
			parser->flaw = "a function's counters are not numbered in a row";
		g_array_append_val(graph->counters, counter->block);
	}
	if (!parser->flaw)
		graph_link(graph, (const uint32_t *)(void *)parser->heads->data);
}

static void end_function(struct parser *parser, GPtrArray *graphs)
{
	end_block(parser, NO_BLOCK);
	if (parser->graph->name) {
		link_function(parser);
		g_ptr_array_add(graphs, g_steal_pointer(&parser->graph));
	}
	g_clear_pointer(&parser->graph, graph_destroy);
	g_hash_table_remove_all(parser->indices);
	g_hash_table_remove_all(parser->conditions);
	g_array_set_size(parser->heads, 0);
	g_array_set_size(parser->counters, 0);
}

static void read_line(struct parser *parser, char *line, GPtrArray *graphs)
{
	if (!parser->graph) {
		parser->graph = !strcmp(line, "{") ? graph_create() : NULL;
		parser->next_site = NO_SITE;
	} else if (!strcmp(line, "}")) {
		end_function(parser, graphs);
	} else if (g_str_has_prefix(line, ";;")) {
		read_comment(parser, line);
	} else if (last_block(parser)) {
		read_statement(parser, line);
	}
}

bool dump_read(FILE *file, GStringChunk *names, struct sketch *sketch, GPtrArray *graphs,
	       GError **error)
{
	g_autoptr(GHashTable) indices = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) conditions = string_map_create(g_free);
	g_autoptr(GArray) heads = array_create(uint32_t);
	g_autoptr(GArray) counters = array_create(struct counter);
	g_autoptr(GArray) jumps = array_create(struct jump);
	g_autoptr(GArray) successors = array_create(uint32_t);
	struct parser parser = { names, sketch,	  .indices = indices, conditions,
				 heads, counters, .jumps = jumps,     successors };
	g_autofree char *line = NULL;
	size_t capacity = 0, number = 0;

	for (ssize_t length; !parser.flaw && (length = getline(&line, &capacity, file)) > 0;) {
		line[length - (line[length - 1] == '\n')] = '\0';
		read_line(&parser, line, graphs);
		number++;
	}

	auto_ptr(graph) unfinished = parser.graph;

	if (parser.flaw)
		return fail_as(error, FAILURE_DAMAGED,
			       "is damaged before line %zu: %s. Compile its source again.", number,
			       parser.flaw);
	if (!feof(file))
		return fail_reading(error, errno);
	return !unfinished ||
	       fail_as(error, FAILURE_TRUNCATED,
		       "is cut short in the middle of a function. Compile its source again.");
}
