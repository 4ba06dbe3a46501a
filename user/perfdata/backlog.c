#include "perfdata/backlog.h"

#include <fcntl.h>
#include <stdlib.h>

#include "binary/kernel.h"
#include "bpf/table.h"

/* A round of perf's default buffers on 64 busy CPUs. */
#define BUFFER_BYTES (12U << 20)

/* In the flags of a branch: see tools/perf/util/branch.h. */
#define PERF_BRANCH_NOT_TAKEN (1ULL << 33)

_Static_assert(MAX_EVENTS <= 1U << EVENT_INDEX_BITS, "an event's index fits a held sample");

void backlog_init(struct backlog *backlog)
{
	*backlog = (struct backlog){ .spill_fd = -1, .spilled_sizes = array_create(size_t) };
}

void backlog_deinit(struct backlog *backlog)
{
	g_free(backlog->buffer);
	fd_close(&backlog->spill_fd);
	g_array_unref(backlog->spilled_sizes);
}

static bool cannot_spill(int error_number, GError **error)
{
	return fail_with(error,
			 "needs a temporary file to put its records in order, which failed in %s: "
			 "%s; set TMPDIR to a directory with room",
			 g_get_tmp_dir(), g_strerror(error_number));
}

static bool spill(struct backlog *backlog, GError **error)
{
	if (backlog->spill_fd < 0) {
		g_autofree char *path = g_build_filename(g_get_tmp_dir(), "spgo-bpf.XXXXXX", NULL);

		backlog->spill_fd = mkostemp(path, O_CLOEXEC);
		if (backlog->spill_fd < 0)
			return cannot_spill(errno, error);
		unlink(path);
	}

	ssize_t length = pwrite(backlog->spill_fd, backlog->buffer, backlog->used,
				(off_t)backlog->spilled_sizes->len * BUFFER_BYTES);

	if (length != (ssize_t)backlog->used)
		return cannot_spill(length < 0 ? errno : ENOSPC, error);
	g_array_append_val(backlog->spilled_sizes, backlog->used);
	backlog->used = 0;
	return true;
}

/* As BPF does. */
static uint64_t classify(const struct sample *sample, uint64_t address)
{
	if (sample->counts_kernel)
		return kernel_has_address(address) && (address & ADDRESS_MASK) >= PLACE_STAND_INS
			       ? address & ADDRESS_MASK
			       : PLACE_EXCLUDED;
	return address - PLACE_STAND_INS <= ADDRESS_MASK - PLACE_STAND_INS ? address : PLACE_KERNEL;
}

/* Arm's SPE also samples branches that were not taken. perf marks those with a bit of its own. */
static bool is_untaken(const uint8_t *entry)
{
	uint64_t flags;

	memcpy(&flags, entry + 2 * sizeof(uint64_t), sizeof(flags));
	return flags & PERF_BRANCH_NOT_TAKEN;
}

/* bpf/stack.h gives the reasons for the other two rules. */
static size_t hold_branches(const struct sample *sample, struct held_branch *held)
{
	const uint8_t *bytes = sample->branches;
	size_t kept = 0;

	for (size_t left = sample->depth; left; left--, bytes += sizeof(struct perf_branch_entry)) {
		struct perf_branch_entry entry;

		memcpy(&entry, bytes, sizeof(entry));
		if (entry.spec == PERF_BR_SPEC_WRONG_PATH || is_untaken(bytes))
			continue;

		uint64_t from = entry.abort ? PLACE_KERNEL : classify(sample, entry.from);

		held[kept++] = (struct held_branch){ from | entry.mispred * BRANCH_MISPREDICTED,
						     classify(sample, entry.to) };
	}
	return kept;
}

/* Some processors record the newest branch twice. One that leads forward cannot follow itself. */
static size_t drop_doubled_branch(struct held_branch *held, size_t depth)
{
	if (depth < 2)
		return depth;

	uint64_t from = held[0].from_and_flag & ADDRESS_MASK;

	if (from != (held[1].from_and_flag & ADDRESS_MASK) || held[0].to != held[1].to ||
	    from < PLACE_STAND_INS || held[0].to <= from)
		return depth;
	memmove(held, held + 1, (depth - 1) * sizeof(*held));
	return depth - 1;
}

static size_t held_size(size_t depth)
{
	return sizeof(struct held_sample) + depth * sizeof(struct held_branch);
}

bool backlog_add(struct backlog *backlog, const struct sample *sample,
		 const uint32_t copies[HALVES], GError **error)
{
	size_t needed = backlog->used + held_size(sample->depth);

	if (needed > backlog->capacity && backlog->capacity < BUFFER_BYTES) {
		backlog->capacity = MIN(2 * needed, BUFFER_BYTES);
		backlog->buffer = g_realloc(backlog->buffer, backlog->capacity);
	}
	if (needed > backlog->capacity && !spill(backlog, error))
		return false;

	struct held_sample *held = (void *)(backlog->buffer + backlog->used);
	size_t depth = 1;

	if (sample->event->source == SOURCE_IP)
		held->branches[0] =
			(struct held_branch){ PLACE_NONE, classify(sample, sample->ip) };
	else
		depth = drop_doubled_branch(held->branches, hold_branches(sample, held->branches));
	*held = (struct held_sample){ sample->time_ns, sample->pid, sample->event->index,
				      sample->band,    depth,	    { copies[0], copies[1] } };
	backlog->used += depth ? held_size(depth) : 0;
	return true;
}

static void consume_buffer(struct backlog *backlog, backlog_consumer *consumer, void *context)
{
	for (size_t at = 0; at < backlog->used;) {
		const struct held_sample *sample = (void *)(backlog->buffer + at);

		consumer(sample, context);
		at += held_size(sample->depth);
	}
	backlog->used = 0;
}

bool backlog_consume(struct backlog *backlog, backlog_consumer *consumer, void *context,
		     GError **error)
{
	consume_buffer(backlog, consumer, context);
	for (unsigned int i = 0; i < backlog->spilled_sizes->len; i++) {
		size_t size = g_array_index(backlog->spilled_sizes, size_t, i);
		ssize_t length =
			pread(backlog->spill_fd, backlog->buffer, size, (off_t)i * BUFFER_BYTES);

		if (length != (ssize_t)size)
			return cannot_spill(length < 0 ? errno : EIO, error);
		backlog->used = size;
		consume_buffer(backlog, consumer, context);
	}
	g_array_set_size(backlog->spilled_sizes, 0);
	return true;
}
