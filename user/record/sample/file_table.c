#include "record/sample/file_table.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/mapped_path.h"
#include "record/sample/kernel_code.h"
#include "record/target/bpf_object.h"
#include "record/target/kernel_path.h"

/* With fewer ids in use than this, BPF all but always finds a free one. */
#define ROOMY_IDS (FILE_CAPACITY / 4)
#define SHORTEST_PARTING_NS (4 * NS_PER_SECOND)
#define LONGEST_IDLE_NS (600 * NS_PER_SECOND)

/* A file that cannot be opened is asked for less and less often. Its first counts wait for it. */
#define FIRST_RETRY_NS NS_PER_MS
#define LONGEST_RETRY_NS (60 * NS_PER_SECOND)
#define LONGEST_WAIT_NS (60 * NS_PER_SECOND)

/* Keeps a flood of requests from holding up the loop. */
#define REQUESTS_PER_CALL 1024

struct known_id {
	struct mapped_file *file; /* NULL until it is asked for, and for a stand-in */
	uint64_t retry_ns;
	bool is_marked;
};

struct file_table {
	struct file_access access;
	struct path_filter *filter;
	const struct bpf_map *map;
	struct file_entry *entries; /* shared with BPF. Both of these are by id, less 1. */
	struct known_id *known;
	struct ring_buffer *requests;
	unsigned int requests_left;
	GPtrArray *open_files; /* a build may have closed some since */
	unsigned int new_ids;  /* since the last mark */
	uint64_t marked_ns;
	bool warned_of_denial;
};

static void forget_closed_files(struct file_table *table)
{
	for (unsigned int i = table->open_files->len; i--;) {
		if (!mapped_file_is_open(table->open_files->pdata[i]))
			g_ptr_array_remove_index_fast(table->open_files, i);
	}
}

/*
 * Renaming or deleting a running binary changes its key, and then our own descriptor may be the
 * only way to it.
 */
static int open_file(struct file_table *table, struct mapped_file *file)
{
	int error = -ESTALE;

	if (mapped_file_is_open(file))
		return 0;
	forget_closed_files(table);
	for (unsigned int i = 0; error && i < table->open_files->len; i++)
		error = mapped_file_open_through(file, table->open_files->pdata[i]);
	error = error ? mapped_file_open(file) : 0;
	if (!error && table->open_files->len < MOST_OPEN_FILES)
		g_ptr_array_add(table->open_files, mapped_file_ref(file));
	else
		mapped_file_close(file);
	return error;
}

static enum stand_in stand_in_by_path(struct path_filter *filter, const char *path)
{
	if (mapped_path_is_anonymous(path))
		return PLACE_GENERATED;
	if (path_filter_admits(filter, path))
		return PLACE_NONE;
	/* A JIT may keep its code in a memory file. */
	return g_str_has_prefix(path, "/memfd:") ? PLACE_GENERATED : PLACE_EXCLUDED;
}

static void warn_of_denial(struct file_table *table, const struct mapped_file *file)
{
	log_warning_once(
		&table->warned_of_denial,
		"no permission to read %s of process %u, so its samples are lost. Run as root, or "
		"add CAP_SYS_PTRACE, CAP_DAC_READ_SEARCH and CAP_CHECKPOINT_RESTORE.",
		file->path, file->user.pid);
}

static int look_at(struct file_table *table, const struct file_request *request)
{
	struct file_entry *entry = &table->entries[request->id - 1];
	struct known_id *known = &table->known[request->id - 1];

	if (!known->file || !known->file->binary) {
		g_autofree char *path =
			entry->key.origin == ORIGIN_KERNEL_CODE
				? kernel_code_path(&entry->key.inode, &request->path)
				: kernel_path_decode(&request->path);

		table->new_ids += !known->file;
		g_clear_pointer(&known->file, mapped_file_unref);
		entry->stand_in = stand_in_by_path(table->filter, path);
		if (entry->stand_in)
			return 0;
		known->file = mapped_file_create(&table->access, &entry->key.inode, path);
		known->file->first_sample_ns = entry->first_sample_ns;
	}
	known->file->user = request->user;
	known->file->parent_pid = (pid_t)request->parent_pid;
	known->file->is_abandoned = false;

	int error = open_file(table, known->file);

	if (error == -EACCES && !known->file->binary)
		warn_of_denial(table, known->file);
	if (error != -ENOEXEC || known->file->binary)
		return error;
	entry->stand_in = PLACE_GENERATED;
	g_clear_pointer(&known->file, mapped_file_unref);
	return 0;
}

static void answer(struct file_table *table, const struct file_request *request)
{
	struct file_entry *entry = &table->entries[request->id - 1];
	struct known_id *known = &table->known[request->id - 1];

	if (entry->tag == FILE_TAG_FREE || entry->first_sample_ns != request->first_sample_ns)
		return;
	if (entry->stand_in || !look_at(table, request)) {
		entry->ask_after_ns = FILE_NEVER_ASK;
		return;
	}
	known->retry_ns = CLAMP(2 * known->retry_ns, FIRST_RETRY_NS, LONGEST_RETRY_NS);
	entry->ask_after_ns = monotonic_ns() + known->retry_ns;
}

static int on_request(void *context, void *request, size_t size)
{
	struct file_table *table = context;

	answer(table, request);
	return --table->requests_left ? 0 : -EAGAIN;
}

bool file_table_create(struct bpf_object *object, struct broker *broker, struct path_filter *filter,
		       struct file_table **result, GError **error)
{
	auto_ptr(file_table) table = g_new0(struct file_table, 1);

	table->access = (struct file_access){ broker, object_program_fd(object, "check_file"),
					      object_program_fd(object, "check_region") };
	table->filter = filter;
	table->known = g_new0(struct known_id, FILE_CAPACITY);
	table->open_files = g_ptr_array_new_with_free_func((GDestroyNotify)mapped_file_unref);
	table->map = bpf_object__find_map_by_name(object, "file_entries");
	table->entries = object_map_array(table->map);
	if (table->entries)
		table->requests =
			ring_buffer__new(bpf_object__find_map_fd_by_name(object, "file_requests"),
					 on_request, table, NULL);
	if (!table->requests)
		return fail_with(error, "cannot map the kernel's table of files: %m. Check `ulimit "
					"-n` and our limit of memory.");
	*result = g_steal_pointer(&table);
	return true;
}

void file_table_destroy(struct file_table *table)
{
	if (!table)
		return;
	for (size_t i = 0; i < FILE_CAPACITY; i++)
		mapped_file_unref(table->known[i].file);
	g_free(table->known);
	g_ptr_array_unref(table->open_files);
	ring_buffer__free(table->requests);
	object_unmap_array(table->map, table->entries);
	g_free(table);
}

void file_table_clear(const struct bpf_object *object)
{
	const struct bpf_map *map = bpf_object__find_map_by_name(object, "file_entries");
	struct file_entry *entries = object_map_array(map);

	for (size_t i = 0; entries && i < FILE_CAPACITY; i++)
		entries[i].tag = FILE_TAG_FREE;
	object_unmap_array(map, entries);
}

int file_table_fd(const struct file_table *table)
{
	return ring_buffer__epoll_fd(table->requests);
}

void file_table_answer(struct file_table *table)
{
	table->requests_left = REQUESTS_PER_CALL;
	ring_buffer__consume(table->requests);
}

bool file_table_wants_drain(const struct file_table *table)
{
	return table->new_ids > ROOMY_IDS / 2;
}

static bool is_in_use(const struct file_entry *entry)
{
	return __atomic_load_n(&entry->tag, __ATOMIC_ACQUIRE) > FILE_TAG_RESERVED;
}

static bool has_ended(pid_t pid)
{
	return getpgid(pid) < 0 && errno == ESRCH;
}

/* A program that is run again and again has no process for moments only. */
static void note_use(struct mapped_file *file, struct file_entry *entry, uint64_t now_ns)
{
	bool is_abandoned = !file->is_on_our_mount &&
			    entry->last_sample_ns + SHORTEST_PARTING_NS < now_ns &&
			    (file->is_abandoned || has_ended((pid_t)entry->user.pid));

	/* One that is about to be closed should come back with a later process. */
	if ((is_abandoned && !file->is_abandoned) || file->is_wanted)
		entry->ask_after_ns = 0;
	file->is_abandoned = is_abandoned;
	file->is_wanted = false;
	file->user = entry->user;
}

void file_table_mark(struct file_table *table)
{
	uint64_t now_ns = monotonic_ns();
	unsigned int ids = 0;

	for (size_t i = 0; i < FILE_CAPACITY; i++)
		ids += is_in_use(&table->entries[i]);
	for (size_t i = 0; i < FILE_CAPACITY; i++) {
		struct file_entry *entry = &table->entries[i];
		struct known_id *known = &table->known[i];

		if (!is_in_use(entry))
			continue;

		bool is_quiet = entry->last_sample_ns < table->marked_ns;

		if (known->file)
			note_use(known->file, entry, now_ns);
		known->is_marked = is_quiet && (entry->last_sample_ns + LONGEST_IDLE_NS < now_ns ||
						ids > ROOMY_IDS);
		if (known->is_marked)
			__atomic_store_n(&entry->tag, FILE_TAG_RESERVED, __ATOMIC_RELEASE);
	}
	table->new_ids = 0;
	table->marked_ns = now_ns;
}

/* False if moved text turns out to be none of the binary's code. */
static bool find_file_offset(const struct binary *binary, enum file_origin origin, uint64_t offset,
			     uint64_t *file_offset)
{
	*file_offset = offset;
	if (origin == ORIGIN_FILE_START || origin == ORIGIN_KERNEL_CODE)
		return true;
	/* ELF lists segments by ascending address. */
	if (origin == ORIGIN_CODE_START && binary->segments->len)
		offset += g_array_index(binary->segments, struct segment, 0).elf_vaddr;
	return segments_find_offset(binary->segments, offset, file_offset);
}

struct file_place file_table_locate(const struct file_table *table, uint64_t place)
{
	uint64_t id = place >> PLACE_OFFSET_BITS;

	if (!id)
		return (struct file_place){ .stand_in = place };

	const struct file_entry *entry = &table->entries[id - 1];
	const struct known_id *known = &table->known[id - 1];
	struct file_place location = { .stand_in = entry->stand_in };

	if (!known->file || !known->file->binary)
		location.may_open_later =
			!entry->stand_in && !known->is_marked &&
			table->marked_ns < entry->first_sample_ns + LONGEST_WAIT_NS;
	else if (find_file_offset(known->file->binary, entry->key.origin, place & PLACE_OFFSET_MASK,
				  &location.file_offset))
		location.file = known->file;
	else
		location.stand_in = PLACE_GENERATED;
	return location;
}

void file_table_sweep(struct file_table *table)
{
	for (size_t i = 0; i < FILE_CAPACITY; i++) {
		struct known_id *known = &table->known[i];

		if (!known->is_marked)
			continue;
		if (known->file)
			known->file->is_abandoned = true;
		mapped_file_unref(known->file);
		*known = (struct known_id){ 0 };
		__atomic_store_n(&table->entries[i].tag, FILE_TAG_FREE, __ATOMIC_RELEASE);
	}
	/* A binary's build holds one of its files, and decides when to close that. */
	ptr_array_for_each(struct mapped_file, file, table->open_files) {
		if (!file->has_build && file->first_sample_ns < table->marked_ns)
			mapped_file_close(file);
	}
	forget_closed_files(table);
}
