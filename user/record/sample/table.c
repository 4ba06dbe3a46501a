#include "record/sample/table.h"

#include <bpf/bpf.h>
#include <sys/mman.h>

#include "base/sysfs.h"

/* Slices shrink as CPUs grow in number, to 256 KB each. */
#define DEFAULT_TOTAL_SLOTS (1 << 17)
#define DEFAULT_MOST_SLOTS (1 << 15)
#define DEFAULT_FEWEST_SLOTS (1 << 13)

struct buffer {
	int fd;
	char *memory;
};

struct table {
	uint32_t cpus;
	uint32_t slots;
	size_t slice_bytes;
	struct buffer buffers[TABLE_BUFFERS];
	unsigned int active;
	/* The object owns these two. */
	int sliceless_fd;
	int active_buffer_fd;
	struct ring_buffer *requests;
};

static uint32_t default_slots(uint32_t cpus)
{
	uint32_t slots = DEFAULT_MOST_SLOTS;

	while (slots > DEFAULT_FEWEST_SLOTS && slots * cpus > DEFAULT_TOTAL_SLOTS)
		slots /= 2;
	return slots;
}

static int buffer_init(struct buffer *buffer, const struct table *table)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE);

	buffer->fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, "spgo_table", sizeof(uint32_t),
				    table->slice_bytes, table->cpus, &options);
	if (buffer->fd < 0)
		return buffer->fd;

	void *memory = mmap(NULL, table->slice_bytes * table->cpus, PROT_READ | PROT_WRITE,
			    MAP_SHARED, buffer->fd, 0);

	if (memory == MAP_FAILED)
		return -errno;
	buffer->memory = memory;
	return 0;
}

int table_create(uint32_t slots_or_zero, struct table **result)
{
	/* A virtual machine may have hundreds of possible CPUs that it will never get. */
	g_autofree char *list = sysfs_text("/sys/devices/system/cpu/present");
	g_autoptr(GArray) present = list ? sysfs_parse_list(list) : NULL;

	if (!present || !present->len)
		return -ENOENT;

	int cpus = g_array_index(present, int, present->len - 1) + 1;
	auto_ptr(table) table = g_new0(struct table, 1);

	table->cpus = cpus;
	table->slots = slots_or_zero ?: default_slots(cpus);
	table->slice_bytes = sizeof(struct table_slice) + table->slots * sizeof(struct table_slot);
	table->buffers[0].fd = table->buffers[1].fd = -1;

	int error =
		buffer_init(&table->buffers[0], table) ?: buffer_init(&table->buffers[1], table);

	if (!error)
		*result = g_steal_pointer(&table);
	return error;
}

void table_destroy(struct table *table)
{
	if (!table)
		return;
	for (size_t i = 0; i < TABLE_BUFFERS; i++) {
		if (table->buffers[i].memory)
			munmap(table->buffers[i].memory, table->slice_bytes * table->cpus);
		fd_close(&table->buffers[i].fd);
	}
	ring_buffer__free(table->requests);
	g_free(table);
}

int table_prepare(struct table *table, struct bpf_object *object,
		  volatile struct table_config *config)
{
	config->slots = table->slots;
	return bpf_map__set_inner_map_fd(bpf_object__find_map_by_name(object, "active_buffer"),
					 table->buffers[0].fd);
}

static int activate(struct table *table, unsigned int buffer)
{
	uint32_t only_entry = 0;
	int error = bpf_map_update_elem(table->active_buffer_fd, &only_entry,
					&table->buffers[buffer].fd, BPF_ANY);

	if (!error)
		table->active = buffer;
	return error;
}

static int ignore_request(void *context, void *data, size_t size)
{
	return 0;
}

int table_connect(struct table *table, struct bpf_object *object)
{
	table->active_buffer_fd = bpf_object__find_map_fd_by_name(object, "active_buffer");
	table->sliceless_fd = bpf_object__find_map_fd_by_name(object, "sliceless");
	table->requests =
		ring_buffer__new(bpf_object__find_map_fd_by_name(object, "drain_requests"),
				 ignore_request, NULL, NULL);
	return table->requests ? activate(table, 0) : -errno;
}

uint32_t table_cpus(const struct table *table)
{
	return table->cpus;
}

int table_request_fd(const struct table *table)
{
	return ring_buffer__epoll_fd(table->requests);
}

static struct table_slice *slice_of(const struct table *table, unsigned int buffer, uint32_t cpu)
{
	return (void *)(table->buffers[buffer].memory + cpu * table->slice_bytes);
}

static struct table_slice *closed_slice(const struct table *table, uint32_t cpu)
{
	return slice_of(table, !table->active, cpu);
}

uint64_t table_pending_samples(const struct table *table)
{
	uint64_t samples = 0;

	for (uint32_t cpu = 0; cpu < table->cpus; cpu++)
		samples += __atomic_load_n(&slice_of(table, table->active, cpu)->header.samples,
					   __ATOMIC_RELAXED);
	return samples;
}

uint64_t table_sliceless_samples(const struct table *table)
{
	uint32_t only_entry = 0;
	uint64_t samples = 0;

	bpf_map_lookup_elem(table->sliceless_fd, &only_entry, &samples);
	return samples;
}

bool table_dismiss_requests(struct table *table)
{
	ring_buffer__consume(table->requests);
	for (uint32_t cpu = 0; cpu < table->cpus; cpu++) {
		const struct table_header *header = &slice_of(table, table->active, cpu)->header;

		if (__atomic_load_n(&header->used_slots, __ATOMIC_RELAXED) >= table->slots / 2)
			return false;
	}
	return true;
}

int table_flip(struct table *table, struct table_header *totals)
{
	/* First, or a request from the next buffer could be swallowed. */
	ring_buffer__consume(table->requests);

	int error = activate(table, !table->active);

	if (error)
		return error;
	*totals = (struct table_header){ 0 };
	for (uint32_t cpu = 0; cpu < table->cpus; cpu++) {
		const struct table_header *header = &closed_slice(table, cpu)->header;

		totals->samples += header->samples;
		totals->busy_ns += header->busy_ns;
		totals->lost += header->lost;
	}
	return 0;
}

uint64_t table_closed_samples(const struct table *table, uint32_t cpu)
{
	return closed_slice(table, cpu)->header.samples;
}

static void consume(struct table *table, unsigned int buffer, table_visitor *visit, void *context)
{
	for (uint32_t cpu = 0; cpu < table->cpus; cpu++) {
		struct table_slice *slice = slice_of(table, buffer, cpu);

		for (uint32_t i = 0, left = slice->header.used_slots; left && i < table->slots;
		     i++) {
			struct table_slot *slot = &slice->slots[i];

			if (slot->run == TABLE_RUN_EMPTY)
				continue;
			visit(slot, cpu, context);
			*slot = (struct table_slot){ 0 };
			left--;
		}
		slice->header = (struct table_header){ 0 };
	}
}

void table_consume(struct table *table, table_visitor *visit, void *context)
{
	consume(table, !table->active, visit, context);
}

void table_consume_at_rest(struct table *table, table_visitor *visit, void *context)
{
	consume(table, table->active, visit, context);
}
