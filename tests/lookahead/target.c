#include "target.h"

#include <stdio.h>
#include <string.h>
#include <sys/uio.h>

struct native_target native_target;
static __u64 own_time_page;

void native_target_init(void)
{
	native_target.regions = array_create(struct region);
	native_attach(getpid());
	array_for_each(const struct region, region, native_target.regions) {
		if (region->flags & REGION_TIME)
			own_time_page = region->start;
	}
	native_target.pid = 0;
	g_array_set_size(native_target.regions, 0);
}

/* Whether some line of `maps` is a shared, writable mapping of the file in `fields`. */
static bool has_writable_view(const char *maps, const char *fields)
{
	g_auto(GStrv) words = g_strsplit(fields + 1, " ", 5);
	g_autofree char *pattern = g_strdup_printf(" .w.s \\w+ %s %s ", words[2], words[3]);

	return g_regex_match_simple(pattern, maps, G_REGEX_RAW, 0);
}

void native_attach(pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/maps", pid);
	g_autofree char *maps = NULL;

	native_target.pid = pid;
	g_array_set_size(native_target.regions, 0);
	if (!g_file_get_contents(path, &maps, NULL, NULL))
		return;

	g_autofree char *whole = g_strdup(maps);
	char *rest = maps;

	for (char *line; (line = strsep(&rest, "\n")) && *line;) {
		char *field;
		struct region region = { .start = strtoull(line, &field, 16) };

		region.size = strtoull(field + 1, &field, 16) - region.start;
		region.flags =
			(field[1] == 'r') * REGION_READABLE | (field[2] == 'w') * REGION_WRITABLE |
			(field[3] == 'x') * REGION_EXECUTABLE | (field[4] == 's') * REGION_SHARED |
			!!strstr(field, "[vvar") * REGION_DEVICE;
		if (field[3] == 'x' && strstr(field, " /memfd:") && has_writable_view(whole, field))
			region.flags |= REGION_SHARED;
		if (g_str_has_suffix(field, VDSO_DATA_NAME)) {
			struct region time = region;

			region_split_time_page(&time, time.start);
			region_split_time_page(&region, time.start + PAGE_BYTES);
			g_array_append_val(native_target.regions, time);
		}
		g_array_append_val(native_target.regions, region);
	}
}

bool native_find_region(__u64 address, struct region *region)
{
	array_for_each(const struct region, candidate, native_target.regions) {
		if (address - candidate->start < candidate->size) {
			*region = *candidate;
			return true;
		}
	}
	return false;
}

bool native_read(void *bytes, __u32 size, __u64 address)
{
	struct iovec local = { bytes, size };
	struct iovec remote = { (void *)address, size };
	struct region first, last;

	/* Every test thus also checks the promise that matters most. */
	if (!native_find_region(address, &first) ||
	    !native_find_region(address + size - 1, &last) ||
	    ((first.flags | last.flags) & REGION_DEVICE))
		g_error("the machine read %#llx, which is not ordinary memory", address);
	/* The kernel lets no process read another's time page, but ours is the same. */
	if (native_target.pid && first.flags & REGION_TIME)
		remote.iov_base = (void *)(own_time_page + (address - first.start));
	else if (native_target.pid)
		return process_vm_readv(native_target.pid, &local, 1, &remote, 1, 0) == size;
	memcpy(bytes, remote.iov_base, size);
	return true;
}
