#include "toolchain/ledger.h"

#include <string.h>
#include <sys/stat.h>

#include "base/read.h"
#include "base/text.h"
#include "binary/binary.h"

static void compiled_unit_deinit(void *unit)
{
	source_file_deinit(&((struct compiled_unit *)unit)->source);
}

struct ledger *ledger_create(void)
{
	struct ledger *ledger = g_new(struct ledger, 1);

	*ledger = (struct ledger){ .units = array_create(struct compiled_unit),
				   .outputs = string_set_create(),
				   .by_cargo = string_set_create(),
				   .linked = owning_list_create(),
				   .link_inputs = string_set_create(),
				   .left_alone = string_set_create() };
	g_array_set_clear_func(ledger->units, compiled_unit_deinit);
	clock_gettime(CLOCK_REALTIME_COARSE, &ledger->start);
	return ledger;
}

void ledger_destroy(struct ledger *ledger)
{
	if (!ledger)
		return;
	g_array_unref(ledger->units);
	g_hash_table_unref(ledger->outputs);
	g_hash_table_unref(ledger->by_cargo);
	g_ptr_array_unref(ledger->linked);
	g_hash_table_unref(ledger->link_inputs);
	g_hash_table_unref(ledger->left_alone);
	g_free(ledger->escape);
	g_free(ledger->refusal);
	g_free(ledger);
}

bool ledger_finds_new(const struct ledger *ledger, const char *path)
{
	struct stat status;

	return !stat(path, &status) &&
	       (COMPARE(status.st_mtim.tv_sec, ledger->start.tv_sec)
			?: COMPARE(status.st_mtim.tv_nsec, ledger->start.tv_nsec)) >= 0;
}

static void add_output(struct ledger *ledger, const char *path, bool is_linked)
{
	if (g_hash_table_add(ledger->outputs, g_strdup(path)) && is_linked)
		g_ptr_array_add(ledger->linked, g_strdup(path));
}

/* `place` is the program, or a directory of programs. Go touches one that is up to date. */
static void add_go_programs(struct ledger *ledger, const char *place)
{
	g_autoptr(GPtrArray) names = NULL;

	if (!read_directory(place, &names, NULL)) {
		add_output(ledger, place, true);
		return;
	}
	ptr_array_for_each(const char, name, names) {
		g_autofree char *path = g_build_filename(place, name, NULL);
		auto_ptr(binary) binary =
			ledger_finds_new(ledger, path) ? binary_open_quietly(path) : NULL;

		if (binary)
			add_output(ledger, path, true);
	}
}

void ledger_enter(struct ledger *ledger, const struct invocation *invocation,
		  const struct served_profile *profile)
{
	if (invocation->compiler.kind == COMPILER_GO) {
		ledger->ran_go = true;
		ledger->go_profile = profile;
		add_go_programs(ledger, invocation->outputs->pdata[0]);
		return;
	}
	array_for_each(const struct source_file, source, invocation->sources) {
		struct compiled_unit unit = { { g_strdup(source->path), g_strdup(source->object) },
					      invocation->is_optimized,
					      profile };

		g_array_append_val(ledger->units, unit);
	}
	ptr_array_for_each(const char, path, invocation->outputs) {
		add_output(ledger, path, invocation->links);
		if (invocation->is_from_cargo)
			g_hash_table_add(ledger->by_cargo, g_strdup(path));
	}
	ptr_array_for_each(const char, path, invocation->link_inputs)
		g_hash_table_add(ledger->link_inputs, g_strdup(path));
	ledger->maps_paths |= invocation->maps_paths;
}

void ledger_enter_untouched(struct ledger *ledger, const struct invocation *invocation)
{
	array_for_each(const struct source_file, source, invocation->sources)
		g_hash_table_add(ledger->left_alone, g_path_get_basename(source->path));
}

void ledger_note_escape(struct ledger *ledger, const char *format, ...)
{
	if (!ledger->escape)
		ledger->escape = FORMAT_ARGUMENTS(format);
}

static bool is_gone(const char *path)
{
	return !path || access(path, F_OK) < 0;
}

/*
 * Makefiles try out the compiler under any name. They would make a build that did nothing pass for
 * one that did. A build that removes its own tree leaves nothing to tell them by.
 */
void ledger_close(struct ledger *ledger)
{
	for (unsigned int i = ledger->linked->len; i--;) {
		if (is_gone(ledger->linked->pdata[i]))
			g_ptr_array_remove_index(ledger->linked, i);
	}
	for (unsigned int i = ledger->units->len; i--;) {
		const struct source_file *source =
			&g_array_index(ledger->units, struct compiled_unit, i).source;
		g_autofree char *directory = g_path_get_dirname(source->path);

		if (!is_gone(source->path) || !is_gone(source->object) || is_gone(directory))
			continue;
		g_hash_table_add(ledger->left_alone, g_path_get_basename(source->path));
		g_array_remove_index_fast(ledger->units, i);
	}
}
