// SPDX-License-Identifier: GPL-2.0-or-later
#include "edges.h"

#include "qemu/error-report.h"
#include "qemu/xxhash.h"

#define SYSTEM_CALL_BYTES 2

struct edge {
	uint64_t from, to, end;
	uint64_t count;
};

struct suspension {
	uint64_t address;
	struct edge run;
};

unsigned int edges_traced_rings;

static GMutex lock;
static GHashTable *edges;
static GHashTable *suspensions; /* by the stack pointer, which tells threads apart */
static struct edge runs[PMU_MAX_CPUS];

static guint edge_hash(gconstpointer key)
{
	const struct edge *edge = key;

	return qemu_xxhash5(edge->from, edge->to, edge->end);
}

static gboolean edge_equal(gconstpointer a, gconstpointer b)
{
	return !memcmp(a, b, offsetof(struct edge, count));
}

void edges_start(unsigned int rings)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

	g_clear_pointer(&edges, g_hash_table_unref);
	g_clear_pointer(&suspensions, g_hash_table_unref);
	edges = g_hash_table_new_full(edge_hash, edge_equal, g_free, NULL);
	suspensions = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	memset(runs, 0, sizeof(runs));
	qatomic_store_release(&edges_traced_rings, rings);
}

static void print_edge(gpointer key, gpointer value, gpointer text)
{
	const struct edge *edge = key;

	g_string_append_printf(text, "%" PRIx64 " %" PRIx64 " %" PRIx64 " %" PRIu64 "\n",
			       edge->from, edge->to, edge->end, edge->count);
}

void edges_stop(const char *path)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
	g_autoptr(GString) text = g_string_new("");
	g_autoptr(GError) error = NULL;

	qatomic_set(&edges_traced_rings, 0);
	if (edges)
		g_hash_table_foreach(edges, print_edge, text);
	if (!g_file_set_contents(path, text->str, text->len, &error)) {
		error_report("cannot write the trace: %s", error->message);
		exit(1);
	}
}

void edges_add(CPUState *cpu, uint64_t from, uint64_t to)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
	struct edge *run = &runs[cpu->cpu_index];

	run->end = from;

	struct edge *edge = g_hash_table_lookup(edges, run);

	if (!edge) {
		edge = g_memdup2(run, sizeof(*run));
		g_hash_table_add(edges, edge);
	}
	edge->count++;
	*run = (struct edge){ from, to };
}

void edges_suspend(CPUState *cpu, uint64_t address, uint64_t stack_pointer)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
	struct suspension suspension = { address, runs[cpu->cpu_index] };

	g_hash_table_insert(suspensions, (gpointer)stack_pointer,
			    g_memdup2(&suspension, sizeof(suspension)));
	runs[cpu->cpu_index] = (struct edge){ 0 };
}

/* A suspension stays in the table, since both sides of a fork resume from it. */
void edges_resume(CPUState *cpu, uint64_t address, uint64_t stack_pointer)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
	const struct suspension *found = g_hash_table_lookup(suspensions, (gpointer)stack_pointer);
	bool goes_on = found && address - found->address <= SYSTEM_CALL_BYTES;

	runs[cpu->cpu_index] = goes_on ? found->run : (struct edge){ 0 };
}
