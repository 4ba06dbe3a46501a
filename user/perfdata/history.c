#include "perfdata/history.h"

#include "binary/span.h"

#define FACTS_WORTH_FORGETTING (1U << 15)

/* A pid, which outlives execs and may be reused. */
struct process {
	GArray *views;	     /* struct view, oldest first; neighbours may share a space */
	GHashTable *threads; /* that are known to run */
	uint64_t exited_ns;  /* when the last of them did */
};

struct history {
	GHashTable *processes;
	GArray *pending;       /* struct change */
	uint64_t forgotten_ns; /* nothing is known of the time before */
	size_t facts;	       /* mappings, views and threads, at most */
	size_t facts_kept;     /* by the last history_forget() */
	bool has_replaced_a_file;
};

static struct view *view_at(const struct process *process, size_t index)
{
	return &g_array_index(process->views, struct view, index);
}

static struct view *latest_view(const struct process *process)
{
	return process && process->views->len ? view_at(process, process->views->len - 1) : NULL;
}

static void drop_oldest_views(struct process *process, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct space *space = view_at(process, i)->space;

		if (i + 1 == process->views->len || view_at(process, i + 1)->space != space)
			space_destroy((struct space *)space);
	}
	g_array_remove_range(process->views, 0, count);
}

static void process_destroy(void *pointer)
{
	struct process *process = pointer;

	drop_oldest_views(process, process->views->len);
	g_array_unref(process->views);
	g_hash_table_unref(process->threads);
	g_free(process);
}

struct history *history_create(void)
{
	struct history *history = g_new0(struct history, 1);

	history->processes = g_hash_table_new_full(NULL, NULL, NULL, process_destroy);
	history->pending = array_create(struct change);
	return history;
}

void history_destroy(struct history *history)
{
	if (!history)
		return;
	g_hash_table_unref(history->processes);
	g_array_unref(history->pending);
	g_free(history);
}

static struct process *find_process(const struct history *history, uint32_t pid)
{
	return g_hash_table_lookup(history->processes, GUINT_TO_POINTER(pid));
}

static struct process *get_process(struct history *history, uint32_t pid)
{
	struct process *process = find_process(history, pid);

	if (!process) {
		process = g_new0(struct process, 1);
		process->views = array_create(struct view);
		process->threads = g_hash_table_new(NULL, NULL);
		g_hash_table_insert(history->processes, GUINT_TO_POINTER(pid), process);
	}
	return process;
}

static void begin_image(struct history *history, struct process *process, const struct view *parent,
			uint64_t time_ns)
{
	struct view view = { space_create(parent ? parent->space : NULL), time_ns };

	g_array_append_val(process->views, view);
	history->facts += view.space->current->len;
}

static void add_mapping(struct history *history, struct process *process, struct mapping mapping,
			uint64_t time_ns)
{
	if (!process->views->len)
		begin_image(history, process, NULL, time_ns);

	struct view view = { latest_view(process)->space, time_ns };
	bool is_file = mapping.file;

	/* A JIT maps without end. Only where that covers a file does it matter when. */
	mapping.mapped_ns = is_file ? time_ns : 0;

	bool replaces = space_map_at((struct space *)view.space, &mapping, time_ns);

	history->has_replaced_a_file |= replaces && is_file;
	if ((replaces || is_file) && time_ns > latest_view(process)->since_ns)
		g_array_append_val(process->views, view);
}

static bool apply(struct history *history, const struct change *change, GError **error)
{
	struct process *process = get_process(history, change->pid);
	const struct view *latest = latest_view(process);
	uint64_t time_ns = MAX(change->time_ns, latest ? latest->since_ns : 0);

	history->facts += 2;
	switch (change->kind) {
	case CHANGE_MAP:
		add_mapping(history, process, change->mapping, time_ns);
		if (latest_view(process)->space->current->len > MAX_PROCESS_MAPPINGS)
			return past_limit(error, MAX_PROCESS_MAPPINGS, "mappings in one process");
		break;
	case CHANGE_FORK:
	case CHANGE_EXEC:
		begin_image(history, process,
			    change->kind == CHANGE_FORK
				    ? latest_view(find_process(history, change->parent_pid))
				    : NULL,
			    time_ns);
		g_hash_table_remove_all(process->threads);
		g_hash_table_add(process->threads, GUINT_TO_POINTER(change->tid));
		break;
	case CHANGE_THREAD_START:
		g_hash_table_add(process->threads, GUINT_TO_POINTER(change->tid));
		break;
	case CHANGE_THREAD_EXIT:
		g_hash_table_remove(process->threads, GUINT_TO_POINTER(change->tid));
		process->exited_ns = time_ns;
		break;
	}
	if (history->facts > MAX_PROCESS_FACTS)
		return past_limit(error, MAX_PROCESS_FACTS, "mappings and processes at once");
	return true;
}

bool history_note(struct history *history, const struct change *change, GError **error)
{
	if (history->pending->len == MAX_PROCESS_FACTS)
		return past_limit(error, MAX_PROCESS_FACTS, "mappings and processes at once");
	g_array_append_vals(history->pending, change, 1);
	return true;
}

ORDER_VALUES(compare_times, struct change, time_ns, RISING)

bool history_advance(struct history *history, uint64_t time_ns, GError **error)
{
	unsigned int applied = 0;
	bool ok = true;

	/* The sort is stable, so changes of one instant keep their order. */
	g_array_sort(history->pending, compare_times);
	array_for_each(const struct change, change, history->pending) {
		if (!ok || change->time_ns > time_ns)
			break;
		ok = apply(history, change, error);
		applied++;
	}
	g_array_remove_range(history->pending, 0, applied);
	return ok;
}

static size_t count_views_until(const struct process *process, uint64_t time_ns)
{
	return array_count_up_to(process->views, offsetof(struct view, since_ns), time_ns);
}

bool history_find(const struct history *history, uint32_t pid, uint64_t time_ns, struct view *view)
{
	const struct process *process = find_process(history, pid);
	size_t count = process ? count_views_until(process, time_ns) : 0;

	if (!count || time_ns < history->forgotten_ns)
		return false;
	*view = *view_at(process, count - 1);
	return true;
}

bool history_has_replaced_a_file(const struct history *history)
{
	return history->has_replaced_a_file;
}

bool history_wants_to_forget(const struct history *history)
{
	return history->facts >
	       history->facts_kept + history->facts_kept / 2 + FACTS_WORTH_FORGETTING;
}

static gboolean forget_process(void *pid, void *value, void *context)
{
	struct history *history = context;
	struct process *process = value;
	size_t begun = count_views_until(process, history->forgotten_ns);
	unsigned int threads = g_hash_table_size(process->threads);

	if (!threads && process->exited_ns && process->exited_ns < history->forgotten_ns &&
	    begun == process->views->len)
		return true;
	if (begun) {
		drop_oldest_views(process, begun - 1);
		space_forget((struct space *)view_at(process, 0)->space,
			     view_at(process, 0)->since_ns);
	}
	history->facts += 1 + threads + process->views->len;
	for (size_t i = 0; i < process->views->len; i++) {
		const struct space *space = view_at(process, i)->space;

		if (!i || view_at(process, i - 1)->space != space)
			history->facts += space->current->len + space->replaced->len;
	}
	return false;
}

void history_forget(struct history *history, uint64_t before_ns)
{
	history->forgotten_ns = before_ns;
	history->facts = 0;
	g_hash_table_foreach_remove(history->processes, forget_process, history);
	history->facts_kept = history->facts;
}
