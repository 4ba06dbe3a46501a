/* Reading /proc/PID/maps. */
#pragma once

#include "process/mapped_file.h"

struct maps_line {
	struct mapping_report report; /* without pid and tid; owns its path */
	bool is_amid_file;	      /* one file is mapped right below it and right above it */
};

/* The executable mappings, as a GArray of struct maps_line. Closes `fd`. */
GArray *maps_read(int fd);
