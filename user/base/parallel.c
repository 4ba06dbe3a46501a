#include "base/parallel.h"

#include <glib.h>
#include <stdatomic.h>

struct loop {
	parallel_task *task;
	void *context;
	size_t count;
	atomic_size_t next_item;
	atomic_uint next_thread;
};

static void take_items(struct loop *loop, unsigned int thread)
{
	for (size_t item; (item = loop->next_item++) < loop->count;)
		loop->task(loop->context, item, thread);
}

static void *help(void *argument)
{
	struct loop *loop = argument;

	take_items(loop, loop->next_thread++);
	return NULL;
}

void parallel_for(size_t count, unsigned int threads, parallel_task *task, void *context)
{
	struct loop loop = { task, context, count, .next_thread = 1 };
	g_autoptr(GPtrArray) helpers = g_ptr_array_new();

	/* Under a limit on tasks, the threads that did start share the work. */
	for (size_t i = 1; i < MIN(threads, count); i++) {
		GThread *helper = g_thread_try_new("spgo-worker", help, &loop, NULL);

		if (helper)
			g_ptr_array_add(helpers, helper);
	}
	take_items(&loop, 0);
	for (unsigned int i = 0; i < helpers->len; i++)
		g_thread_join(helpers->pdata[i]);
}
