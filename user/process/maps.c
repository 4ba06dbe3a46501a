#include "process/maps.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* `report` points into `line`. */
static bool parse_line(char *line, struct mapping_report *report, bool *is_executable)
{
	char permissions[5];
	int path_start = 0;

	line[strcspn(line, "\n")] = '\0';
	/* NOLINTNEXTLINE(cert-err34-c): the kernel's numbers cannot overflow. */
	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
		   &report->start, &report->end, permissions, &report->file_offset,
		   &report->device_major, &report->device_minor, &report->inode, &path_start) != 7)
		return false;
	report->path = line + path_start;
	*is_executable = strchr(permissions, 'x');
	return true;
}

static void line_clear(void *line)
{
	g_free((char *)((struct maps_line *)line)->report.path);
}

static bool enclose(const struct mapping_report *below, const struct mapping_report *middle,
		    const struct mapping_report *above)
{
	return below->end == middle->start && middle->end == above->start && below->inode &&
	       below->inode == above->inode;
}

GArray *maps_read(int fd)
{
	GArray *lines = g_array_new(false, false, sizeof(struct maps_line));
	struct mapping_report below = { 0 }, middle = { 0 }, report = { 0 };
	g_autofree char *text = NULL;
	FILE *maps = fdopen(fd, "r");
	size_t capacity = 0;

	g_array_set_clear_func(lines, line_clear);
	if (!maps) {
		close(fd);
		return lines;
	}
	for (bool was_executable = false, is_executable;
	     getline(&text, &capacity, maps) > 0 && parse_line(text, &report, &is_executable);
	     was_executable = is_executable) {
		if (was_executable)
			g_array_index(lines, struct maps_line, lines->len - 1).is_amid_file =
				enclose(&below, &middle, &report);
		if (is_executable) {
			report.path = g_strdup(report.path);
			g_array_append_vals(lines, &(struct maps_line){ report }, 1);
		}
		below = middle;
		middle = report;
	}
	fclose(maps);
	return lines;
}
