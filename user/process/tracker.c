#include "process/tracker.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "process/procfs.h"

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
	struct mapped_files *files;
	GHashTable *processes;
	unsigned int births; /* since the last mark */
	bool remapped;	     /* likewise */
	bool warned_of_denial;
	bool warned_of_set_id;
	bool reports_were_lost;
	uint64_t thread_exits;
};

static void process_destroy(void *pointer)
{
	struct process *process = pointer;

	g_ptr_array_unref(process->spaces);
	g_free(process);
}

struct tracker *tracker_create(const struct process_access *access)
{
	struct tracker *tracker = g_new0(struct tracker, 1);

	tracker->access = *access;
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

void tracker_fork(struct tracker *tracker, pid_t parent, pid_t child, uint64_t time_ns)
{
	const struct space *inherited = latest_space(find_process(tracker, parent));

	/* The child of an unknown process stays unknown, until someone needs its snapshot. */
	if (inherited || find_process(tracker, child))
		begin_image(tracker, child, inherited, time_ns);
}

void tracker_exec(struct tracker *tracker, pid_t pid, uint64_t time_ns)
{
	begin_image(tracker, pid, NULL, time_ns);
}

void tracker_leader_exit(struct tracker *tracker, pid_t pid)
{
	struct process *process = find_process(tracker, pid);

	if (process)
		process->leader_exited = true;
}

void tracker_thread_exit(struct tracker *tracker, pid_t pid, pid_t tid, uint64_t time_ns)
{
	struct process *process = find_process(tracker, pid);
	struct process_state state;

	/* A command that is itself set-id is never reported to begin. */
	if (tid == pid && !procfs_state(pid, &state) && !state.leader_exited) {
		process = process ?: begin_image(tracker, pid, NULL, time_ns);
		process->leader_exited = process->outlived_exit = true;
	}
	if (process)
		process->last_exit_ns = time_ns;
	tracker->thread_exits++;
}

uint64_t tracker_thread_exits(const struct tracker *tracker)
{
	return tracker->thread_exits;
}

static enum mapping_kind open_mapping(struct tracker *tracker, const struct mapping_report *report,
				      struct mapped_file **file)
{
	static const char *const kernel_pages[] = { "[vdso]", "[vsyscall]", "[uprobes]", NULL };

	if (g_strv_contains(kernel_pages, report->path))
		return MAPPING_VDSO;
	if (!report->inode || mapped_path_is_anonymous(report->path))
		return MAPPING_GENERATED;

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
			const struct mapping_report *report, const struct time_window *when)
{
	struct mapping mapping = {
		.start = report->start,
		.end = report->end,
		.bias = report->start - report->file_offset,
		.mapped_ns = when->first_ns,
	};

	mapping.kind = open_mapping(tracker, report, &mapping.file);
	tracker->remapped |= space_map(space, &mapping, when->last_ns);
}

void tracker_map(struct tracker *tracker, const struct mapping_report *report, uint64_t time_ns)
{
	struct space *space = latest_space(find_process(tracker, report->pid));

	if (space)
		add_mapping(tracker, space, report, &(struct time_window){ time_ns, time_ns });
}

/* False for a line that is not an executable mapping. `report` points into `line`. */
static bool parse_maps_line(char *line, struct mapping_report *report)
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
	return strchr(permissions, 'x');
}

/* Fails with -ENODATA if the thread has exited, which leaves its maps empty. */
static int read_maps(struct tracker *tracker, pid_t pid, pid_t tid, uint64_t since_ns)
{
	int fd = tracker->access.open_maps(tracker->access.context, tid);

	if (fd < 0)
		return fd;

	FILE *maps = fdopen(fd, "r");
	struct mapping_report report = { .pid = pid, .tid = tid };
	g_autofree char *line = NULL;
	size_t capacity = 0;
	int error = -ENODATA;

	if (!maps) {
		close(fd);
		return -ENOMEM;
	}
	while (getline(&line, &capacity, maps) > 0) {
		if (!parse_maps_line(line, &report))
			continue;

		struct process *process =
			find_process(tracker, pid) ?: begin_image(tracker, pid, NULL, 0);

		process->exit_may_be_missed = true;
		add_mapping(tracker, latest_space(process), &report,
			    &(struct time_window){ since_ns, UINT64_MAX });
		error = 0;
	}
	fclose(maps);
	return error;
}

static int snapshot_since(struct tracker *tracker, pid_t pid, uint64_t since_ns)
{
	int error = read_maps(tracker, pid, pid, since_ns);

	if (error != -ENODATA)
		return error;

	g_autoptr(GArray) tids = g_array_new(false, false, sizeof(pid_t));

	procfs_threads(pid, tids);
	array_for_each(const pid_t, tid, tids) {
		if (!read_maps(tracker, pid, *tid, since_ns))
			return 0;
	}
	return -ESRCH;
}

int tracker_snapshot(struct tracker *tracker, pid_t pid)
{
	return snapshot_since(tracker, pid, 0);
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
		if (is_alive(process))
			g_array_append_val(pids, process->pid);
	}
	return pids;
}

static bool descends_from_target(const struct tracker *tracker, pid_t pid)
{
	struct process_state state;

	for (; pid != getpid() && !procfs_state(pid, &state); pid = state.parent) {
		if (find_process(tracker, state.parent))
			return true;
	}
	return false;
}

bool tracker_is_target(struct tracker *tracker, pid_t pid, uint64_t time_ns)
{
	const struct process *process = find_process(tracker, pid);
	bool ended;

	if (!process)
		return tracker->reports_were_lost && descends_from_target(tracker, pid);
	/* After the last thread's exit, the pid is a set-id program's or someone else's. */
	if (process->leader_exited && time_ns > process->last_exit_ns && !is_alive(process))
		return false;
	return tracker_find(tracker, pid, time_ns, &ended);
}

void tracker_recover(struct tracker *tracker, uint64_t time_ns)
{
	g_autoptr(GArray) pids = tracker_live_pids(tracker);

	tracker->reports_were_lost = true;
	array_for_each(const pid_t, pid, pids) {
		find_process(tracker, *pid)->exit_may_be_missed = true;
		snapshot_since(tracker, *pid, time_ns);
	}
}

const struct space *tracker_find(struct tracker *tracker, pid_t pid, uint64_t time_ns, bool *ended)
{
	const struct process *process = find_process(tracker, pid);

	for (size_t i = process ? process->spaces->len : 0; i--;) {
		const struct space *space = process->spaces->pdata[i];

		if (space->born_ns <= time_ns) {
			*ended = i < process->expiring;
			return space;
		}
	}
	return NULL;
}

bool tracker_wants_drain(const struct tracker *tracker)
{
	return tracker->remapped || tracker->births > BIRTHS_PER_DRAIN;
}

static void mark_process(void *pid, void *value, void *unused)
{
	struct process *process = value;

	process->expiring = process->spaces->len - is_alive(process);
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
