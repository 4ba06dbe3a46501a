/* A GArray of descriptors, which closes those that leave it. */
#pragma once

#include "base/cleanup.h"

static inline GArray *fd_array_create(void)
{
	GArray *fds = array_create(int);

	g_array_set_clear_func(fds, (GDestroyNotify)fd_close);
	return fds;
}
