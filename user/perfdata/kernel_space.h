/* Where a recording says that the kernel and its modules lay. perf lists them once, at its start.
 */
#pragma once

#include "perfdata/files.h"
#include "perfdata/space.h"

struct kernel_space {
	GArray *mappings;     /* struct mapping, by start. perf overstates a module's size. */
	uint64_t image_start; /* or 0 */
	bool has_moved;	      /* the image is also mapped elsewhere */
};

void kernel_space_init(struct kernel_space *space);
void kernel_space_deinit(struct kernel_space *space);

/* The path, as in binary/kernel.h, of what perf calls `name`; or NULL. The caller frees it. */
char *kernel_space_path(const char *name);

/* The fields of a record of a mapping in kernel mode. */
struct kernel_mapping {
	uint64_t start;
	uint64_t size;
	uint64_t symbol_address; /* for the image, of the symbol that ends its name */
	const char *name;
	const char *build_id; /* or NULL */
};

/* Ignores what is neither the image nor a module, and whatever perf was not shown the place of. */
bool kernel_space_add(struct kernel_space *space, struct recorded_files *files,
		      const struct kernel_mapping *found, GError **error);

/* NULL for generated code, such as that of BPF. */
const struct mapping *kernel_space_find(const struct kernel_space *space, uint64_t address);
