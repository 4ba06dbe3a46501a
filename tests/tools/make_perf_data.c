/*
 * Writes a perf.data file of one event, with branch stacks, from a script.
 *
 *	make_perf_data [OPTION...] <SCRIPT >FILE
 *
 * Numbers are hexadecimal. Records appear in the order of the lines, whatever their times.
 *
 *	map TIME PID START SIZE OFFSET INODE PATH	a PID of ffffffff is the kernel
 *	fork TIME PID PARENT | exec TIME PID | exit TIME PID
 *	sample TIME PID FROM/TO/FLAG...	FLAG is P, M, W (wrong path), A (abort) or N (untaken)
 *	round
 *	record TYPE WORD		any other record
 *	build-id HEX PATH		padded to 20 bytes, as by an old perf
 *	map-id TIME PID START SIZE OFFSET ID PATH	with a build id of one word
 *	feature NUMBER TEXT		with --pipe
 *	trace FILE BYTES		the stacks of tests/lib/trace.h, over and over
 *
 * With --pipe and --more-fields, these apply to the samples that follow:
 *
 *	event TYPE CONFIG PERIOD [NAME]	a PERIOD of 0 is frequency mode
 *	period PERIOD
 */
#include <err.h>
#include <zstd.h>

#include "../lib/trace.h"
#include "perfdata/layout.h"

#define EVENT_ID 7
#define COMPRESSED_PIECE_BYTES 100 /* so that records straddle the pieces */
#define SAMPLES_PER_ROUND 1000
#define BASIC_FIELDS \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_BRANCH_STACK)
#define MORE_FIELDS                                                                         \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ | \
	 PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW | PERF_SAMPLE_WEIGHT)

struct writer {
	gboolean pipe, more_fields;
	int compressed_type;
	gint64 filter;
	ZSTD_CCtx *zstd;
	GByteArray *body;
	GByteArray *build_ids;
	uint64_t written;
	uint64_t event_id;
	uint64_t period;
};

#define WORDS(...) (uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ })
#define PAIR(low, high) ((uint64_t)(low) | (uint64_t)(high) << 32)
#define HEADER(type, misc, size) PAIR(type, (misc) | ((size) + 8) << 16)

static void emit(struct writer *writer, const void *bytes, size_t size)
{
	if (size && fwrite(bytes, size, 1, stdout) != 1)
		err(1, "cannot write");
	writer->written += size;
}

static void put(struct writer *writer, const void *bytes, size_t size)
{
	g_byte_array_append(writer->body, bytes, size);
}

static void put_text(struct writer *writer, const char *text)
{
	put(writer, text, strlen(text));
	put(writer, (uint8_t[8]){ 0 }, 8 - strlen(text) % 8);
}

static void emit_compressed(struct writer *writer)
{
	ZSTD_inBuffer in = { writer->body->data, writer->body->len };

	for (size_t left = 1; left;) {
		uint8_t piece[COMPRESSED_PIECE_BYTES + 8] = { 0 };
		ZSTD_outBuffer out = { piece, COMPRESSED_PIECE_BYTES };

		left = ZSTD_compressStream2(writer->zstd, &out, &in, ZSTD_e_flush);

		bool padded = writer->compressed_type == RECORD_COMPRESSED2;
		size_t size = padded ? (out.pos + 7) / 8 * 8 : out.pos;

		emit(writer, WORDS(HEADER(writer->compressed_type, 0, size + 8 * padded)));
		if (padded)
			emit(writer, WORDS(out.pos));
		emit(writer, piece, size);
	}
}

static void end_record(struct writer *writer, uint32_t type, uint64_t misc)
{
	uint64_t header = HEADER(type, misc, (uint64_t)writer->body->len);

	g_byte_array_prepend(writer->body, (uint8_t *)&header, sizeof(header));
	if (writer->compressed_type && type < RECORD_ATTR)
		emit_compressed(writer);
	else
		emit(writer, writer->body->data, writer->body->len);
	g_byte_array_set_size(writer->body, 0);
}

static void end_sideband(struct writer *writer, uint32_t type, uint64_t misc, uint64_t time,
			 uint64_t pid)
{
	put(writer, WORDS(PAIR(pid, pid), time));
	if (writer->more_fields)
		put(writer, WORDS(0, EVENT_ID));
	end_record(writer, type,
		   misc | (pid == UINT32_MAX ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER));
}

/* `numbers` are those of a map line. */
static void write_map(struct writer *writer, const uint64_t *numbers, const char *path)
{
	put(writer, WORDS(PAIR(numbers[1], numbers[1]), numbers[2], numbers[3], numbers[4],
			  PAIR(8, 1), numbers[5], 0, PAIR(5, 2)));
	put_text(writer, path);
	end_sideband(writer, PERF_RECORD_MMAP2, 0, numbers[0], numbers[1]);
}

static void write_map_with_id(struct writer *writer, const uint64_t *numbers, const char *path)
{
	put(writer, WORDS(PAIR(numbers[1], numbers[1]), numbers[2], numbers[3], numbers[4]));
	put(writer, &(uint32_t){ sizeof(uint64_t) }, sizeof(uint32_t));
	put(writer, WORDS(GUINT64_TO_BE(numbers[5]), 0));
	put(writer, (uint32_t[]){ 0, 5, 2 }, 3 * sizeof(uint32_t));
	put_text(writer, path);
	end_sideband(writer, PERF_RECORD_MMAP2, PERF_RECORD_MISC_MMAP_BUILD_ID, numbers[0],
		     numbers[1]);
}

static void write_exec(struct writer *writer, uint64_t time, uint64_t pid)
{
	put(writer, WORDS(PAIR(pid, pid)));
	put_text(writer, "program");
	end_sideband(writer, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, time, pid);
}

static void write_sample(struct writer *writer, uint64_t time, uint64_t pid,
			 const struct trace_stack *stack)
{
	if (writer->more_fields)
		put(writer, WORDS(writer->event_id));
	put(writer, WORDS(stack->branches[0].to, PAIR(pid, pid), time));
	/* The CPU, the period, a group of one counter, a call chain and raw data. */
	if (writer->more_fields)
		put(writer, WORDS(0, writer->period, 1, 5, time, EVENT_ID, 1, PERF_CONTEXT_USER,
				  PAIR(4, 0)));
	put(writer, WORDS(stack->depth));
	if (writer->more_fields)
		put(writer, WORDS(3)); /* the hardware's index */
	put(writer, stack->branches, stack->depth * sizeof(stack->branches[0]));
	if (writer->more_fields)
		put(writer, WORDS(9)); /* the weight */
	end_record(writer, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
}

static struct trace_stack parse_stack(char **words)
{
	struct trace_stack stack = { 0 };

	for (; *words && stack.depth < TRACE_DEPTH; words++) {
		struct perf_branch_entry *entry = &stack.branches[stack.depth++];
		char *rest;

		entry->from = g_ascii_strtoull(*words, &rest, 16);
		entry->to = g_ascii_strtoull(rest + 1, &rest, 16);
		entry->predicted = rest[1] == 'P';
		entry->mispred = rest[1] == 'M';
		entry->abort = rest[1] == 'A';
		entry->spec = rest[1] == 'W' ? PERF_BR_SPEC_WRONG_PATH : 0;
		/* perf's own bit, after the kernel's 33. */
		((uint8_t *)entry)[2 * sizeof(uint64_t) + 4] |= (rest[1] == 'N') << 1;
	}
	return stack;
}

static void write_trace(struct writer *writer, const char *path, uint64_t bytes)
{
	auto_ptr(trace) trace = trace_read(path);

	write_exec(writer, 1, 100);
	array_for_each(const struct trace_mapping, mapping, trace->mappings)
		write_map(writer,
			  (uint64_t[]){ 2, 100, mapping->start, mapping->end - mapping->start,
					mapping->file_offset, 1 },
			  mapping->path);
	for (uint64_t i = 0; writer->written < bytes; i++) {
		write_sample(
			writer, 1000 * (i + 1), 100,
			&g_array_index(trace->stacks, struct trace_stack, i % trace->stacks->len));
		if (i % SAMPLES_PER_ROUND == SAMPLES_PER_ROUND - 1)
			end_record(writer, RECORD_FINISHED_ROUND, 0);
	}
}

static void write_build_id(struct writer *writer, const char *hex, const char *path)
{
	uint8_t id[PERF_BUILD_ID_BYTES + 4] = { 0 };
	bool is_kernel = g_str_has_prefix(path, "[kernel") || strstr(path, ".ko");
	uint64_t mode = is_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;

	for (size_t i = 0; i < MIN(strlen(hex) / 2, PERF_BUILD_ID_BYTES); i++)
		id[i] = g_ascii_xdigit_value(hex[2 * i]) << 4 |
			g_ascii_xdigit_value(hex[2 * i + 1]);
	put(writer, &(int32_t){ -1 }, sizeof(int32_t));
	put(writer, id, sizeof(id));
	put_text(writer, path);
	put(writer, &(int32_t){ 0 }, sizeof(int32_t));
	if (writer->pipe) {
		end_record(writer, RECORD_BUILD_ID, mode);
		return;
	}

	uint64_t header = HEADER(0, mode, (uint64_t)writer->body->len);

	g_byte_array_append(writer->build_ids, (uint8_t *)&header, sizeof(header));
	g_byte_array_append(writer->build_ids, writer->body->data, writer->body->len);
	g_byte_array_set_size(writer->body, 0);
}

static struct perf_event_attr first_attr(const struct writer *writer)
{
	return (struct perf_event_attr){
		.size = PERF_ATTR_SIZE_VER5,
		.config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
		.sample_period = 100003,
		.sample_type = BASIC_FIELDS | (writer->more_fields ? MORE_FIELDS : 0),
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_ENABLED,
		.sample_id_all = 1,
		.branch_sample_type =
			writer->filter | (writer->more_fields ? PERF_SAMPLE_BRANCH_HW_INDEX : 0),
	};
}

static void put_sized_text(struct writer *writer, const char *text)
{
	put(writer, &(uint32_t){ (strlen(text) + 8) / 8 * 8 }, sizeof(uint32_t));
	put_text(writer, text);
}

/* `numbers` are those of an event line. */
static void write_event(struct writer *writer, const uint64_t *numbers, const char *name)
{
	struct perf_event_attr attr = first_attr(writer);

	attr.type = numbers[0];
	attr.config = numbers[1];
	attr.freq = !numbers[2];
	attr.sample_period = numbers[2] ?: 4000;
	writer->event_id++;
	put(writer, &attr, attr.size);
	put(writer, WORDS(writer->event_id));
	end_record(writer, RECORD_ATTR, 0);
	put(writer, WORDS(FEATURE_EVENT_NAMES, PAIR(1, attr.size)));
	put(writer, &attr, attr.size);
	put(writer, &(uint32_t){ 0 }, sizeof(uint32_t)); /* no ids */
	put_sized_text(writer, name ?: "");
	end_record(writer, RECORD_FEATURE, 0);
}

static void run_line(struct writer *writer, char *line)
{
	g_auto(GStrv) words = NULL;
	uint64_t numbers[6] = { 0 };
	int count;

	if (!g_shell_parse_argv(line, &count, &words, NULL))
		return;
	for (int i = 1; i < count && i <= (int)G_N_ELEMENTS(numbers); i++)
		numbers[i - 1] = g_ascii_strtoull(words[i], NULL, 16);
	if (g_str_equal(words[0], "map") && count == 8) {
		write_map(writer, numbers, words[7]);
	} else if (g_str_equal(words[0], "map-id") && count == 8) {
		write_map_with_id(writer, numbers, words[7]);
	} else if (g_str_equal(words[0], "event") && count >= 4) {
		write_event(writer, numbers, words[4]);
	} else if (g_str_equal(words[0], "period")) {
		writer->period = numbers[0];
	} else if (g_str_equal(words[0], "feature") && count == 3) {
		put(writer, WORDS(numbers[0]));
		put_sized_text(writer, words[2]);
		put(writer, &(uint32_t){ 0 }, sizeof(uint32_t));
		end_record(writer, RECORD_FEATURE, 0);
	} else if (g_str_equal(words[0], "exec")) {
		write_exec(writer, numbers[0], numbers[1]);
	} else if (g_str_equal(words[0], "fork") || g_str_equal(words[0], "exit")) {
		put(writer,
		    WORDS(PAIR(numbers[1], numbers[2]), PAIR(numbers[1], numbers[2]), numbers[0]));
		end_sideband(writer, words[0][0] == 'f' ? PERF_RECORD_FORK : PERF_RECORD_EXIT, 0,
			     numbers[0], numbers[1]);
	} else if (g_str_equal(words[0], "sample") && count >= 3) {
		struct trace_stack stack = parse_stack(words + 3);

		write_sample(writer, numbers[0], numbers[1], &stack);
	} else if (g_str_equal(words[0], "round")) {
		end_record(writer, RECORD_FINISHED_ROUND, 0);
	} else if (g_str_equal(words[0], "record")) {
		put(writer, WORDS(numbers[1]));
		end_record(writer, numbers[0], 0);
	} else if (g_str_equal(words[0], "build-id") && count == 3) {
		write_build_id(writer, words[1], words[2]);
	} else if (g_str_equal(words[0], "trace") && count == 3) {
		write_trace(writer, words[1], numbers[1]);
	} else {
		errx(1, "cannot understand: %s", line);
	}
}

static void write_front(struct writer *writer, struct perf_header *header)
{
	struct perf_event_attr attr = first_attr(writer);

	memcpy(header->magic, PERF_MAGIC, sizeof(header->magic));
	header->size = writer->pipe ? PIPE_HEADER_BYTES : sizeof(*header);
	header->attr_size = attr.size + sizeof(struct file_section);
	header->attrs = (struct file_section){ sizeof(*header) + 8, header->attr_size };
	header->data.offset = header->attrs.offset + header->attrs.size;
	emit(writer, header, header->size);
	if (writer->pipe) {
		put(writer, &attr, attr.size);
		put(writer, WORDS(EVENT_ID));
		end_record(writer, RECORD_ATTR, 0);
		return;
	}
	emit(writer, WORDS(EVENT_ID));
	emit(writer, &attr, attr.size);
	emit(writer, WORDS(sizeof(*header), 8));
}

static void finish_file(struct writer *writer, struct perf_header *header)
{
	header->data.size = writer->written - header->data.offset;
	header->features[0] = 1 << FEATURE_BUILD_ID;
	emit(writer, WORDS(writer->written + sizeof(struct file_section), writer->build_ids->len));
	emit(writer, writer->build_ids->data, writer->build_ids->len);
	if (fseek(stdout, 0, SEEK_SET))
		err(1, "standard output must be a file, or else give --pipe");
	emit(writer, header, sizeof(*header));
}

int main(int argc, char **argv)
{
	g_autoptr(GByteArray) body = g_byte_array_new();
	g_autoptr(GByteArray) build_ids = g_byte_array_new();
	struct writer writer = { .filter = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER,
				 .event_id = EVENT_ID,
				 .period = 1000,
				 .body = body,
				 .build_ids = build_ids };
	const GOptionEntry entries[] = {
		{ "pipe", 0, 0, G_OPTION_ARG_NONE, &writer.pipe, "as perf record -o -" },
		{ "more-fields", 0, 0, G_OPTION_ARG_NONE, &writer.more_fields, "in each sample" },
		{ "compress", 0, 0, G_OPTION_ARG_INT, &writer.compressed_type, "81 or 83", "TYPE" },
		{ "filter", 0, 0, G_OPTION_ARG_INT64, &writer.filter, "the branch_sample_type" },
		G_OPTION_ENTRY_NULL
	};
	g_autoptr(GOptionContext) context = g_option_context_new("<SCRIPT >FILE");
	g_autofree char *line = NULL;
	struct perf_header header = { 0 };

	g_option_context_add_main_entries(context, entries, NULL);
	if (!g_option_context_parse(context, &argc, &argv, NULL))
		errx(2, "see make_perf_data --help");
	writer.zstd = ZSTD_createCCtx();
	write_front(&writer, &header);
	for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;)
		run_line(&writer, line);
	if (!writer.pipe)
		finish_file(&writer, &header);
	ZSTD_freeCCtx(writer.zstd);
	return fflush(stdout) ? 1 : 0;
}
