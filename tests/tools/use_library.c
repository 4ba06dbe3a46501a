/*
 * Calls libspgo through its header alone.
 *
 *	use_library [--threads] STEP...
 *
 * A step is input=PATH, write=PATH, merge=DIRECTORY, open, export, functions, edges, misuse, or
 *else an option for spgo_set(), as NAME or NAME=VALUE. A failure is printed, and the steps go on.
 *With
 * --threads, each STEP is a list of steps with spaces between, for a thread and handle of its own.
 */
#include <glib.h>
#include <inttypes.h>
#include <locale.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "spgo.h"

#define ROUNDS 10

struct place {
	GString *out;
	int depth;
	uint64_t elf_vaddr_of_offset_0;
};

static void note_message(enum spgo_level level, const char *message, void *out)
{
	if (level == SPGO_WARNING)
		g_string_append_printf(out, "warning: %s\n", message);
}

static void print_location(const struct place *place, const struct spgo_item *item)
{
	g_string_append_printf(place->out, "%*s%" PRIu64, place->depth, "",
			       spgo_number(item, SPGO_LINE_OFFSET));
	if (spgo_number(item, SPGO_DISCRIMINATOR))
		g_string_append_printf(place->out, ".%" PRIu64,
				       spgo_number(item, SPGO_DISCRIMINATOR));
	g_string_append(place->out, ": ");
}

static int print_target(struct spgo *spgo, const struct spgo_item *target, void *out)
{
	g_string_append_printf(out, " %s:%" PRIu64, spgo_text(target, SPGO_NAME),
			       spgo_number(target, SPGO_COUNT));
	return 0;
}

static int print_line(struct spgo *spgo, const struct spgo_item *line, void *context)
{
	const struct place *place = context;

	print_location(place, line);
	g_string_append_printf(place->out, "%" PRIu64, spgo_number(line, SPGO_COUNT));

	int stop = spgo_walk(spgo, line, SPGO_TARGETS, print_target, place->out);

	g_string_append_c(place->out, '\n');
	return stop;
}

/* As in LLVM's text format. */
static int print_function(struct spgo *spgo, const struct spgo_item *function, void *context)
{
	struct place place = *(struct place *)context;

	if (place.depth)
		print_location(&place, function);
	g_string_append_printf(place.out, "%s:%" PRIu64, spgo_text(function, SPGO_NAME),
			       spgo_number(function, SPGO_TOTAL));
	if (spgo_number(function, SPGO_COUNT) != SPGO_NONE)
		g_string_append_printf(place.out, ":%" PRIu64, spgo_number(function, SPGO_COUNT));
	g_string_append_c(place.out, '\n');
	place.depth++;

	int stop = spgo_walk(spgo, function, SPGO_LINES, print_line, &place) ||
		   spgo_walk(spgo, function, SPGO_INLINED, print_function, &place);

	if (spgo_number(function, SPGO_CHECKSUM) != SPGO_NONE)
		g_string_append_printf(place.out, "%*s!CFGChecksum: %" PRIu64 "\n", place.depth, "",
				       spgo_number(function, SPGO_CHECKSUM));
	return stop;
}

static int note_segment(struct spgo *spgo, const struct spgo_item *segment, void *context)
{
	struct place *place = context;

	place->elf_vaddr_of_offset_0 =
		spgo_number(segment, SPGO_ELF_VADDR) - spgo_number(segment, SPGO_FILE_OFFSET);
	g_string_append_printf(place->out, "segment of %" PRIu64 "\n",
			       spgo_number(segment, SPGO_SIZE));
	return 0;
}

static int print_edge(struct spgo *spgo, const struct spgo_item *edge, void *context)
{
	const struct place *place = context;

	for (enum spgo_number_key key = SPGO_FROM; key <= SPGO_NEXT; key++) {
		uint64_t offset = spgo_number(edge, key);

		if (offset == SPGO_NONE || offset == SPGO_OUTSIDE)
			g_string_append(place->out, offset == SPGO_NONE ? "none " : "outside ");
		else
			g_string_append_printf(place->out, "%" PRIx64 " ",
					       offset + place->elf_vaddr_of_offset_0);
	}
	g_string_append_printf(place->out, "%" PRIu64 " %" PRIu64 "\n",
			       spgo_number(edge, SPGO_COUNT), spgo_number(edge, SPGO_MISPREDICTS));
	return 0;
}

static int print_build(struct spgo *spgo, const struct spgo_item *build, void *context)
{
	const struct place *place = context;

	g_string_append_printf(place->out, "%s %s %" PRIu64 "\n", spgo_text(build, SPGO_PATH),
			       spgo_text(build, SPGO_BUILD_ID), spgo_number(build, SPGO_SAMPLES));
	return spgo_walk(spgo, build, SPGO_SEGMENTS, note_segment, context) ||
	       spgo_walk(spgo, build, SPGO_EDGES, print_edge, context);
}

static int misuse(struct spgo *spgo, const struct spgo_item *function, void *out)
{
	g_assert(spgo_set(spgo, "format", "gcc") == SPGO_INVALID);
	g_assert(spgo_walk(spgo, function, SPGO_EDGES, misuse, out) == SPGO_INVALID);
	g_assert(spgo_walk(spgo, NULL, SPGO_LINES, misuse, out) == SPGO_INVALID);
	g_assert(spgo_walk(spgo, NULL, (enum spgo_list)99, misuse, out) == SPGO_INVALID);
	g_assert(!spgo_text(function, SPGO_PATH));
	g_assert(spgo_number(function, (enum spgo_number_key)99) == SPGO_NONE);
	g_string_append(out, "visited\n");
	return 1;
}

static enum spgo_status take_step(struct spgo *spgo, const char *name, const char *value,
				  GString *out)
{
	struct place place = { out };
	const void *bytes = "";
	size_t size = 0;

	if (!strcmp(name, "input"))
		return spgo_add_input(spgo, value);
	if (!strcmp(name, "write"))
		return spgo_write(spgo, value);
	if (!strcmp(name, "merge"))
		return spgo_merge(spgo, value);
	if (!strcmp(name, "open"))
		return spgo_open(spgo);
	if (!strcmp(name, "functions"))
		return spgo_walk(spgo, NULL, SPGO_FUNCTIONS, print_function, &place);
	if (!strcmp(name, "edges"))
		return spgo_walk(spgo, NULL, SPGO_BUILDS, print_build, &place);
	if (!strcmp(name, "misuse"))
		return spgo_walk(spgo, NULL, SPGO_FUNCTIONS, misuse, out);
	if (strcmp(name, "export") != 0)
		return spgo_set(spgo, name, value);

	enum spgo_status status = spgo_export(spgo, &bytes, &size);

	g_string_append_len(out, bytes, (gssize)size);
	return status;
}

static GString *take_steps(char **steps)
{
	struct spgo *spgo = spgo_create();
	GString *out = g_string_new(NULL);

	spgo_listen(spgo, note_message, out);
	for (; *steps; steps++) {
		g_auto(GStrv) sides = g_strsplit(*steps, "=", 2);
		enum spgo_status status = take_step(spgo, sides[0], sides[1], out);

		if (status || *spgo_error(spgo))
			g_string_append_printf(out, "status %d: %s\n", status, spgo_error(spgo));
	}
	spgo_destroy(spgo);
	return out;
}

/* Repeats them, so that the threads overlap. */
static void *take_listed_steps(void *list)
{
	g_auto(GStrv) steps = g_strsplit(list, " ", 0);
	GString *first = take_steps(steps);

	for (int round = 1; round < ROUNDS; round++) {
		g_autoptr(GString) again = take_steps(steps);

		g_assert(g_string_equal(first, again));
	}
	return first;
}

static void print_and_free(GString *out)
{
	fwrite(out->str, 1, out->len, stdout);
	g_string_free(out, true);
}

int main(int argc, char **argv)
{
	g_autoptr(GPtrArray) threads = g_ptr_array_new();

	setlocale(LC_ALL, "");
	if (g_strcmp0(argv[1], "--threads") != 0) {
		print_and_free(take_steps(argv + 1));
		return 0;
	}
	for (int i = 2; i < argc; i++)
		g_ptr_array_add(threads, g_thread_new(NULL, take_listed_steps, argv[i]));
	for (unsigned int i = 0; i < threads->len; i++)
		print_and_free(g_thread_join(threads->pdata[i]));
	return 0;
}
