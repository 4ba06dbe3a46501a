#include "process/tracker.h"

#include "base/clock.h"
#include "base/log.h"
#include "process/maps.h"
#include "process/procfs.h"

#define HUGE_PAGE_BYTES (2 << 20)

/* A drain frees the ids of ended images; it must come well before BPF runs out of them. */
#define BIRTHS_PER_DRAIN (IMAGE_CAPACITY / 4)

/* A pid, which outlives execs and may be reused. */
struct process {
	pid_t pid;
	GPtrArray *spaces; /* oldest first; never empty */
	size_t expiring;   /* how many of them had ended at the last mark */
	bool leader_exited;
	bool exit_may_be_missed;
	bool outlived_exit;    /* the kernel reports a set-id exec as an exit */
	uint64_t last_exit_ns; /* of any of its threads */
};

struct tracker {
	struct process_access access;
	struct filter *filter;
	pid_t command;
	struct mapped_files *files;
	GHashTable *processes;
	unsigned int births; /* since the last mark */
	bool remapped;	     /* likewise */
	bool warned_of_denial;
	bool warned_of_set_id;
	uint64_t blind_until_ns; /* when the last loss of reports had been made good, or 0 */
	uint64_t thread_exits;
};

static void process_destroy(void *pointer)
{
	struct process *process = pointer;

	g_ptr_array_unref(process->spaces);
	g_free(process);
}

struct tracker *tracker_create(const struct process_access *access, struct filter *filter,
			       pid_t command)
{
	struct tracker *tracker = g_new0(struct tracker, 1);

	tracker->access = *access;
	tracker->filter = filter;
	tracker->command = command;
	tracker->files = mapped_files_create(access);
	tracker->processes = g_hash_table_new_full(NULL, NULL, NULL, process_destroy);
	return tracker;
}

void tracker_destroy(struct tracker *tracker)
{
	if (!tracker)
		return;
	g_hash_table_unref(tracker->processes);
	mapped_files_destroy(tracker->files);
	g_free(tracker);
}

static struct process *find_process(const struct tracker *tracker, pid_t pid)
{
	return g_hash_table_lookup(tracker->processes, GINT_TO_POINTER(pid));
}

static struct space *latest_space(const struct process *process)
{
	return process ? process->spaces->pdata[process->spaces->len - 1] : NULL;
}

static struct process *begin_image(struct tracker *tracker, pid_t pid, const struct space *parent,
				   uint64_t time_ns)
{
	struct process *process = find_process(tracker, pid);

	if (!process) {
		process = g_new0(struct process, 1);
		process->pid = pid;
		process->spaces = g_ptr_array_new_with_free_func((GDestroyNotify)space_destroy);
		g_hash_table_insert(tracker->processes, GINT_TO_POINTER(pid), process);
	}
	g_ptr_array_add(process->spaces, space_create(parent, time_ns));
	process->leader_exited = process->outlived_exit = false;
	tracker->births++;
	return process;
}

static bool is_alive(const struct process *process)
{
	struct process_state state;

	if (!process->leader_exited && !process->exit_may_be_missed)
		return true;
	if (procfs_state(process->pid, &state))
		return false;
	/* If our leader has exited and this one has not, the pid has been reused. */
	return process_state_is_alive(&state) && (state.leader_exited || !process->leader_exited);
}

static enum mapping_kind open_mapping(struct tracker *tracker, const struct mapping_report *report,
				      struct mapped_file **file)
{
	static const char *const kernel_pages[] = { "[vdso]", "[vsyscall]", "[uprobes]", NULL };

	if (g_strv_contains(kernel_pages, report->path))
		return MAPPING_VDSO;
	if (!report->inode || mapped_path_is_anonymous(report->path))
		return MAPPING_GENERATED;

	g_autofree char *path = g_strndup(report->path, mapped_path_length(report->path));

	/* A JIT may keep its code in a memory file. */
	if (!filter_admits(tracker->filter, path))
		return g_str_has_prefix(path, "/memfd:") ? MAPPING_GENERATED : MAPPING_EXCLUDED;

	int error = mapped_files_open(tracker->files, report, file);

	if ((error == -EACCES || error == -EPERM) && !tracker->warned_of_denial) {
		log_warning("no permission to read %s of process %d, so its samples are lost. Run "
			    "as root, or add CAP_SYS_PTRACE, CAP_DAC_READ_SEARCH and "
			    "CAP_CHECKPOINT_RESTORE.",
			    report->path, report->pid);
		tracker->warned_of_denial = true;
	}
	if (error)
		return error == -ENOEXEC ? MAPPING_GENERATED : MAPPING_UNREADABLE;
	return MAPPING_FILE;
}

static void add_mapping(struct tracker *tracker, struct space *space,
			const struct mapping_report *report, bool is_amid_file)
{
	struct mapping mapping = {
		.start = report->start,
		.end = report->end,
		.bias = report->start - report->file_offset,
		.mapped_ns = report->mapped_ns,
	};

	mapping.kind = open_mapping(tracker, report, &mapping.file);
	if (mapping.kind == MAPPING_GENERATED && is_amid_file &&
	    !((mapping.start | mapping.end) % HUGE_PAGE_BYTES))
		mapping.kind = MAPPING_MOVED_TEXT;
	tracker->remapped |= space_map(space, &mapping, report->mapped_ns);
}

/* Fails with -ENODATA if the thread has exited, which leaves its maps empty. */
static int read_maps(struct tracker *tracker, struct space *space, pid_t pid, pid_t tid)
{
	int fd = tracker->access.open_maps(tracker->access.context, tid);

	if (fd < 0)
		return fd;

	g_autoptr(GArray) lines = maps_read(fd);

	space->read_ns = clock_ns(CLOCK_MONOTONIC);
	array_for_each(struct maps_line, line, lines) {
		line->report.pid = pid;
		line->report.tid = tid;
		add_mapping(tracker, space, &line->report, line->is_amid_file);
	}
	return lines->len ? 0 : -ENODATA;
}

static int read_maps_of_any_thread(struct tracker *tracker, struct space *space, pid_t pid)
{
	int error = read_maps(tracker, space, pid, pid);

	if (error != -ENODATA)
		return error;

	g_autoptr(GArray) tids = g_array_new(false, false, sizeof(pid_t));

	procfs_threads(pid, tids);
	array_for_each(const pid_t, tid, tids) {
		if (!read_maps(tracker, space, pid, *tid))
			return 0;
	}
	return -ESRCH;
}

/* Gives the process that now has the pid a new space, from its start or from `earliest_ns`. */
static int take_snapshot(struct tracker *tracker, pid_t pid, uint64_t earliest_ns)
{
	struct process_state state;

	if (procfs_state(pid, &state) || !process_state_is_alive(&state) || state.is_kernel_thread)
		return -ESRCH;

	struct process *process =
		begin_image(tracker, pid, NULL, MAX(state.started_ns, earliest_ns));
	struct space *space = latest_space(process);

	process->exit_may_be_missed = true;
	process->leader_exited = state.leader_exited;
	space->read_ns = clock_ns(CLOCK_MONOTONIC);
	space->is_ours = pid == getpid() || (state.parent == getpid() &&
					     (pid != tracker->command || !state.has_executed));
	return space->is_ours ? 0 : read_maps_of_any_thread(tracker, space, pid);
}

int tracker_snapshot(struct tracker *tracker, pid_t pid)
{
	const struct process *process = find_process(tracker, pid);

	if (tracker_follows(tracker, pid))
		return 0;
	return take_snapshot(tracker, pid, process ? process->last_exit_ns : 0);
}

/* If not, the space is of an earlier process with the same pid. */
static bool is_known_since(const struct space *space, uint64_t started_ns)
{
	return space && MAX(space->born_ns, space->read_ns) >= started_ns;
}

void tracker_meet(struct tracker *tracker, pid_t pid, uint64_t started_ns)
{
	if (!is_known_since(latest_space(find_process(tracker, pid)), started_ns))
		take_snapshot(tracker, pid, 0);
}

void tracker_fork(struct tracker *tracker, pid_t parent, pid_t child, uint64_t time_ns)
{
	/* It may have moved into a cgroup, with no exec to report. */
	if (!find_process(tracker, parent))
		take_snapshot(tracker, parent, 0);

	const struct space *inherited = latest_space(find_process(tracker, parent));

	/* A later snapshot of the parent may hold what the child never had. */
	if (inherited && (inherited->is_ours || inherited->read_ns < time_ns))
		latest_space(begin_image(tracker, child, inherited, time_ns))->is_ours =
			inherited->is_ours;
	else if (take_snapshot(tracker, child, time_ns))
		begin_image(tracker, child, NULL, time_ns);
}

void tracker_exec(struct tracker *tracker, pid_t pid, uint64_t time_ns)
{
	struct space *before = latest_space(find_process(tracker, pid));

	/* That snapshot was of the new program. */
	if (before && before->read_ns >= time_ns)
		space_clear(before);
	latest_space(begin_image(tracker, pid, NULL, time_ns))->is_ours =
		before && before->is_ours && pid != tracker->command;
}

void tracker_map(struct tracker *tracker, const struct mapping_report *report, uint64_t time_ns)
{
	if (!find_process(tracker, report->pid))
		take_snapshot(tracker, report->pid, 0);

	struct space *space = latest_space(find_process(tracker, report->pid));

	if (!space || space->is_ours)
		return;

	bool is_amid_file = space_has_text_over(space, report->start, report->end);

	/* The snapshot came too late to tell what was there before. */
	if (space->read_ns >= time_ns)
		space_map(space, &(struct mapping){ report->start, report->end, MAPPING_UNKNOWN },
			  time_ns);
	add_mapping(tracker, space, report, is_amid_file);
}

void tracker_thread_exit(struct tracker *tracker, pid_t pid, pid_t tid, uint64_t time_ns)
{
	struct process *process = find_process(tracker, pid);
	struct process_state state;

	/* A command that is itself set-id is never reported to begin. */
	if (tid == pid && !procfs_state(pid, &state) && !state.leader_exited &&
	    state.started_ns < time_ns) {
		process = process ?: begin_image(tracker, pid, NULL, time_ns);
		process->outlived_exit = true;
	}
	if (process) {
		process->leader_exited |= tid == pid;
		process->last_exit_ns = time_ns;
	}
	tracker->thread_exits++;
}

uint64_t tracker_thread_exits(const struct tracker *tracker)
{
	return tracker->thread_exits;
}

bool tracker_follows(const struct tracker *tracker, pid_t pid)
{
	const struct process *process = find_process(tracker, pid);

	return process && (!process->leader_exited || is_alive(process));
}

GArray *tracker_live_pids(struct tracker *tracker)
{
	GArray *pids = g_array_new(false, false, sizeof(pid_t));
	struct process *process;
	GHashTableIter each;

	g_hash_table_iter_init(&each, tracker->processes);
	while (g_hash_table_iter_next(&each, NULL, (void **)&process)) {
		if (is_alive(process) &&
		    (!latest_space(process)->is_ours || process->pid == tracker->command))
			g_array_append_val(pids, process->pid);
	}
	return pids;
}

static bool descends_from_target(const struct tracker *tracker, pid_t pid)
{
	struct process_state state;

	for (; pid != getpid() && !procfs_state(pid, &state); pid = state.parent) {
		if (state.parent != getpid() && find_process(tracker, state.parent))
			return true;
	}
	return false;
}

bool tracker_is_target(struct tracker *tracker, pid_t pid, uint64_t time_ns)
{
	const struct process *process = find_process(tracker, pid);
	bool ended;

	if (!process)
		return tracker->blind_until_ns && descends_from_target(tracker, pid);
	/* After the last thread's exit, the pid is a set-id program's or someone else's. */
	if (process->leader_exited && time_ns > process->last_exit_ns && !is_alive(process))
		return false;
	return tracker_find(tracker, pid, &(struct time_window){ 0, time_ns }, &ended);
}

void tracker_recover(struct tracker *tracker)
{
	g_autoptr(GArray) pids = tracker_live_pids(tracker);

	array_for_each(const pid_t, pid, pids) {
		find_process(tracker, *pid)->exit_may_be_missed = true;
		take_snapshot(tracker, *pid, 0);
	}
	tracker->blind_until_ns = clock_ns(CLOCK_MONOTONIC);
	tracker->remapped = true;
}

bool tracker_was_blind(const struct tracker *tracker, const struct time_window *window)
{
	return window->first_ns < tracker->blind_until_ns;
}

const struct space *tracker_find(struct tracker *tracker, pid_t pid, const struct time_window *life,
				 bool *ended)
{
	const struct process *process = find_process(tracker, pid);

	for (size_t i = process ? process->spaces->len : 0; i--;) {
		const struct space *space = process->spaces->pdata[i];

		if (space->born_ns > life->last_ns)
			continue;
		if (!is_known_since(space, life->first_ns))
			break;
		*ended = i < process->expiring;
		return space;
	}
	return NULL;
}

bool tracker_wants_drain(const struct tracker *tracker)
{
	return tracker->remapped || tracker->births > BIRTHS_PER_DRAIN;
}

/* Cheap, as each drain asks it of each process. One that has left its cgroup ends unreported. */
static bool may_be_alive(const struct process *process)
{
	return process->leader_exited ? is_alive(process)
				      : getpgid(process->pid) >= 0 || errno != ESRCH;
}

static void mark_process(void *pid, void *value, void *unused)
{
	struct process *process = value;

	process->expiring = process->spaces->len - may_be_alive(process);
	space_mark(latest_space(process));
}

void tracker_mark(struct tracker *tracker)
{
	g_hash_table_foreach(tracker->processes, mark_process, NULL);
	tracker->births = 0;
	tracker->remapped = false;
}

static gboolean sweep_process(void *pid, void *value, void *context)
{
	struct tracker *tracker = context;
	struct process *process = value;

	if (process->outlived_exit && process->expiring == process->spaces->len &&
	    !tracker->warned_of_set_id) {
		log_warning("process %d executed a set-user-id or set-group-id program, where the "
			    "kernel ended its recording. Start that program first, and use --pid.",
			    process->pid);
		tracker->warned_of_set_id = true;
	}
	space_sweep(latest_space(process));
	g_ptr_array_remove_range(process->spaces, 0, process->expiring);
	process->expiring = 0;
	return !process->spaces->len;
}

void tracker_sweep(struct tracker *tracker)
{
	g_hash_table_foreach_remove(tracker->processes, sweep_process, tracker);
	mapped_files_sweep(tracker->files);
}
