#include "perfdata/kernel_space.h"

#include <string.h>

#include "base/saturating.h"
#include "binary/kernel.h"
#include "binary/span.h"

#define IMAGE_NAME "[kernel.kallsyms]"
#define MODULE_FILE "\\.ko(\\.(gz|xz|zst))?$"

#define MAX_CODE_BYTES (UINT64_C(1) << 30)
/* x86-64 keeps its image below this address, and modules and generated code above it. */
#define X86_IMAGE_LIMIT UINT64_C(0xffffffffc0000000)

void kernel_space_init(struct kernel_space *space)
{
	*space = (struct kernel_space){ array_create(struct mapping) };
}

void kernel_space_deinit(struct kernel_space *space)
{
	g_array_unref(space->mappings);
}

char *kernel_space_path(const char *name)
{
	if (g_str_has_prefix(name, IMAGE_NAME))
		return g_strdup(KERNEL_IMAGE_PATH);
	if (g_regex_match_simple(MODULE_FILE, name, G_REGEX_RAW, 0))
		return kernel_module_path(name);
	/* Among the build ids, the image goes by the file that perf found for it. */
	if (g_str_has_prefix(basename(name), KERNEL_IMAGE_NAME))
		return g_strdup(KERNEL_IMAGE_PATH);
	if (*name != '[' || !g_str_has_suffix(name, "]"))
		return NULL;

	/* A module whose file perf did not find. */
	g_autofree char *bare = g_strndup(name + 1, strlen(name) - 2);

	return kernel_module_path(bare);
}

/*
 * perf may stretch the image's mapping over all addresses before and after it. An offset from the
 * image to code that lies apart from it would give away the image's address.
 */
static void trim_image(struct mapping *mapping, const struct kernel_mapping *found)
{
	if (kernel_has_address(found->symbol_address))
		mapping->start = found->symbol_address;
	if (mapping->start < X86_IMAGE_LIMIT)
		mapping->end = MIN(mapping->end, X86_IMAGE_LIMIT);
	mapping->bias = mapping->start -
			(g_str_has_suffix(found->name, "_stext") ? KERNEL_STEXT_OFFSET : 0);
}

bool kernel_space_add(struct kernel_space *space, struct recorded_files *files,
		      const struct kernel_mapping *found, GError **error)
{
	g_autofree char *path = kernel_space_path(found->name);
	bool is_image = g_str_has_prefix(found->name, IMAGE_NAME);
	struct mapping mapping = { found->start, saturating_add(found->start, found->size),
				   .bias = found->start };

	if (is_image)
		trim_image(&mapping, found);
	if (!path || !kernel_has_address(mapping.start))
		return true;
	mapping.end = MIN(mapping.end, saturating_add(mapping.start, MAX_CODE_BYTES));
	mapping.file = recorded_files_get(files, &(struct file_identity){ path, found->build_id });
	if (!mapping.file || space->mappings->len == MAX_PROCESS_MAPPINGS)
		return past_limit(error, MAX_PROCESS_MAPPINGS, "kernel modules");
	g_array_insert_val(space->mappings, array_count_up_to(space->mappings, 0, mapping.start),
			   mapping);
	if (is_image) {
		space->has_moved |= space->image_start && space->image_start != mapping.start;
		space->image_start = mapping.start;
	}
	return true;
}

const struct mapping *kernel_space_find(const struct kernel_space *space, uint64_t address)
{
	unsigned int count = array_count_up_to(space->mappings, 0, address);
	const struct mapping *mapping =
		count ? &g_array_index(space->mappings, struct mapping, count - 1) : NULL;

	return mapping && address < mapping->end ? mapping : NULL;
}
