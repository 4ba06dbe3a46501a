/* A loop whose iterations run on several threads. */
#pragma once

#include <stddef.h>

/* `thread` is below the number of threads, and no two calls that overlap share it. */
typedef void parallel_task(void *context, size_t item, unsigned int thread);

/* Calls `task` for each item below `count`, and waits. The caller is thread 0. */
void parallel_for(size_t count, unsigned int threads, parallel_task *task, void *context);
