/* Made-up directories of PMUs, as sysfs has them. */
#pragma once

#include <glib/gstdio.h>

#include "record/sample/pmu.h"
#include "unit.h"

static char *devices;
static GPtrArray *created;

static void put(const char *name, const char *text)
{
	if (!devices) {
		devices = g_dir_make_tmp(NULL, NULL);
		created = g_ptr_array_new_with_free_func(g_free);
		g_ptr_array_add(created, devices);
	}

	char *path = g_build_filename(devices, name, NULL);
	char *directory = g_path_get_dirname(path);

	g_mkdir_with_parents(directory, 0700);
	g_file_set_contents(path, text, -1, NULL);
	g_ptr_array_insert(created, 0, directory);
	g_ptr_array_insert(created, 0, path);
}

static int remove_devices(void **state)
{
	for (size_t i = 0; i < created->len; i++) {
		g_autofree char *parent = g_path_get_dirname(created->pdata[i]);

		g_remove(created->pdata[i]);
		if (g_str_has_prefix(parent, devices))
			g_rmdir(parent);
	}
	g_ptr_array_unref(created);
	return 0;
}

/* "TYPE:CONFIG" in hex for each PMU, or "refused". */
static const char *choose(const char *machine, const struct cpu *cpu, const char *spec)
{
	static char result[128];
	g_autofree char *directory = g_build_filename(devices, machine, NULL);
	g_autoptr(GPtrArray) specs = g_ptr_array_new();
	g_autofree char *name = NULL;
	struct pmus pmus;
	int length = 0;

	if (spec)
		g_ptr_array_add(specs, (void *)spec);
	pmus_find(&pmus, directory);
	if (!try_call(pmus_choose_event, &pmus, cpu, specs, &name))
		return "refused";
	for (size_t i = 0; i < pmus.count; i++)
		length += g_snprintf(result + length, sizeof(result) - length, "%s%x:%lx",
				     i ? " " : "", pmus.pmus[i].event_type,
				     pmus.pmus[i].event_config);
	return result;
}
