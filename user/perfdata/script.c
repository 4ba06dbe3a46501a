#include "perfdata/script.h"

#include <inttypes.h>
#include <stdlib.h>

#define MAX_DEPTH 2048 /* docs/architecture.md lists it */
#define SAMPLES_PER_ROUND 1024
#define USUAL_PERIOD 1000003 /* matters only beside counts of other inputs */
#define MAX_QUOTED_BYTES 60

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define DIGITS "0123456789"
#define REMEDY "write the text with perf script -F ip,brstack --show-mmap-events"
#define NUMBER "(?:0x)?([0-9a-f]{1,16})"

static const char mapping_pattern[] =
	"PERF_RECORD_MMAP2?\\s+(-?\\d+)/-?\\d+:\\s+\\[" NUMBER "\\(" NUMBER "\\)\\s+@\\s+" NUMBER
	"(?:\\s+\\w+:\\w+\\s+(\\d+)\\s+(\\d+)|\\s+<([0-9a-f]{0,40})>)?\\]:\\s+([-rwxps]+)\\s+(.*)";

enum mapping_group {
	GROUP_PID = 1,
	GROUP_START,
	GROUP_SIZE,
	GROUP_OFFSET,
	GROUP_INODE,
	GROUP_GENERATION,
	GROUP_BUILD_ID,
	GROUP_PROTECTION,
	GROUP_PATH,
};

/* The bodies of PERF_RECORD_MMAP2 and PERF_RECORD_SAMPLE. */
struct mapping_body {
	uint32_t pid, tid;
	uint64_t start, size, file_offset;
	union {
		struct {
			uint64_t device, inode, inode_generation;
		};
		struct {
			uint32_t build_id_size;
			uint8_t build_id[PERF_BUILD_ID_BYTES];
		};
	};
	uint32_t protection, flags;
	char path[MAX_PATH_BYTES + 1];
};

struct sample_body {
	uint32_t pid, tid;
	uint64_t depth;
	struct perf_branch_entry entries[MAX_DEPTH];
};

struct parser {
	struct script *script;
	struct recording *recording;
	XXH3_state_t *hash;
	GRegex *mapping_regex;
	struct sample_body *sample;
	bool has_mapping;
	uint32_t mapping_pid;	 /* of the latest mapping in user space; or 0 */
	uint64_t lowest_address; /* of any such mapping */
	uint32_t copies;	 /* of the next sample */
	uint64_t sample_lines;
};

static bool is_utf_16(const void *text, size_t size)
{
	return size >= 2 && (!memcmp(text, "\xff\xfe", 2) || !memcmp(text, "\xfe\xff", 2));
}

/* Enough for ASCII. iconv would need a module of the C library, which a static program lacks. */
static char *narrow_utf_16(const uint8_t *text, size_t size)
{
	GString *narrow = g_string_new(NULL);

	for (size_t i = 0; i < size; i++) {
		if (text[i])
			g_string_append_c(narrow, (char)text[i]);
	}
	return g_string_free(narrow, false);
}

/* Loosely, so that text with other fields gets the message about its first bad line. */
bool script_recognizes(const uint8_t *head, size_t size)
{
	g_autofree char *text = is_utf_16(head, size) ? narrow_utf_16(head, size)
						      : g_strndup((const char *)head, size);

	return g_regex_match_simple(
		"PERF_RECORD_MMAP2?\\s|\\b0x[0-9a-f]{1,16}(\\(\\S{1,200}\\))?/0x[0-9a-f]", text,
		G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

static bool add_record(struct parser *parser, uint32_t type, uint16_t misc, const void *body,
		       size_t size, GError **error)
{
	return recording_add(parser->recording, (struct record){ { type, misc }, { body, size } },
			     error);
}

static size_t mapping_size(const struct mapping_body *body)
{
	return offsetof(struct mapping_body, path) + strlen(body->path) + 1;
}

/* Not every text has pids, and none lists the mappings that a child inherits. */
static bool add_to_any_process(struct parser *parser, struct mapping_body *body, uint16_t misc,
			       GError **error)
{
	body->pid = ANY_PROCESS;
	parser->lowest_address = MIN(parser->lowest_address, body->start);
	return add_record(parser, PERF_RECORD_MMAP2, misc, body, mapping_size(body), error);
}

/* Returns the flag that says so. */
static uint16_t set_build_id(struct mapping_body *body, const char *hex)
{
	body->build_id_size = MIN(strlen(hex) / 2, PERF_BUILD_ID_BYTES);
	for (size_t i = 0; i < body->build_id_size; i++)
		body->build_id[i] = g_ascii_xdigit_value(hex[2 * i]) << 4 |
				    g_ascii_xdigit_value(hex[2 * i + 1]);
	return PERF_RECORD_MISC_MMAP_BUILD_ID;
}

static bool add_mapping(struct parser *parser, char **groups, GError **error)
{
	bool is_kernel = groups[GROUP_PID][0] == '-';
	uint32_t pid = g_ascii_strtoull(groups[GROUP_PID], NULL, 10);
	uint16_t misc = is_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	struct mapping_body body = {
		.pid = is_kernel ? UINT32_MAX : pid,
		.start = g_ascii_strtoull(groups[GROUP_START], NULL, 16),
		.size = g_ascii_strtoull(groups[GROUP_SIZE], NULL, 16),
		.file_offset = g_ascii_strtoull(groups[GROUP_OFFSET], NULL, 16),
		.inode = g_ascii_strtoull(groups[GROUP_INODE], NULL, 10),
		.inode_generation = g_ascii_strtoull(groups[GROUP_GENERATION], NULL, 10),
	};

	if (!strchr(groups[GROUP_PROTECTION], 'x'))
		return true;
	if (g_strlcpy(body.path, groups[GROUP_PATH], sizeof(body.path)) >= sizeof(body.path))
		return past_limit(error, MAX_PATH_BYTES, "bytes in a path");
	if (*groups[GROUP_BUILD_ID])
		misc |= set_build_id(&body, groups[GROUP_BUILD_ID]);
	if (!is_kernel) {
		parser->script->has_several_processes |=
			parser->mapping_pid && parser->mapping_pid != pid;
		parser->mapping_pid = pid;
	}
	parser->has_mapping = true;
	XXH3_128bits_update(parser->hash, &body, mapping_size(&body));
	if ((is_kernel || parser->script->has_pids) &&
	    !add_record(parser, PERF_RECORD_MMAP2, misc, &body, mapping_size(&body), error))
		return false;
	return is_kernel || add_to_any_process(parser, &body, misc, error);
}

static bool read_mapping(struct parser *parser, const char *line, GError **error)
{
	g_autoptr(GMatchInfo) match = NULL;

	if (!g_regex_match(parser->mapping_regex, line, 0, &match))
		return damaged(error, "it is not a whole mapping");

	g_auto(GStrv) groups = g_match_info_fetch_all(match);

	return add_mapping(parser, groups, error);
}

/* As without KASLR. A module has no address of its own, and so stays unmapped. */
static bool assume_kernel(struct parser *parser, GError **error)
{
	const struct binary *binary = parser->script->binary;

	if (!binary->segments->len)
		return true;

	const struct segment *text = &g_array_index(binary->segments, struct segment, 0);
	struct mapping_body body = { UINT32_MAX, 0, text->elf_vaddr - text->file_offset,
				     text->file_offset + text->size, .path = "[kernel.kallsyms]" };
	uint16_t misc = PERF_RECORD_MISC_KERNEL | set_build_id(&body, binary->build_id);

	return add_record(parser, PERF_RECORD_MMAP2, misc, &body, mapping_size(&body), error);
}

static bool assume_mappings(struct parser *parser, GError **error)
{
	const struct binary *binary = parser->script->binary;

	if (!binary)
		return fail_with(
			error,
			"has no mappings to say which binary its addresses are in; " REMEDY
			", or name a program that is linked at fixed addresses with --binary ELF");
	parser->has_mapping = parser->script->lacks_mappings = true;

	if (binary->kernel_path)
		return assume_kernel(parser, error);

	g_autofree char *path = g_canonicalize_filename(binary->path, NULL);

	array_for_each(const struct segment, segment, binary->segments) {
		struct mapping_body body = { .start = segment->elf_vaddr,
					     segment->size,
					     segment->file_offset };
		uint16_t misc = PERF_RECORD_MISC_USER | set_build_id(&body, binary->build_id);

		g_strlcpy(body.path, path, sizeof(body.path));
		if (!add_to_any_process(parser, &body, misc, error))
			return false;
	}
	return true;
}

static bool ends_word(char next)
{
	return !next || g_ascii_isspace(next);
}

static const char *skip_spaces(const char *text)
{
	while (g_ascii_isspace(*text))
		text++;
	return text;
}

/* PID or PID/TID, as a whole word. Returns what follows, or NULL. */
static const char *read_pid(const char *text, uint32_t *pid)
{
	size_t length = strspn(text, "-/" DIGITS);

	if (!length || !ends_word(text[length]))
		return NULL;
	*pid = (uint32_t)g_ascii_strtoll(text, NULL, 10);
	return skip_spaces(text + length);
}

/* Not strtoull(), which takes signs and spaces, and would take most of the time. */
static bool read_address(const char **text, __u64 *address)
{
	const char *digits =
		*text + ((*text)[0] == '0' && g_ascii_tolower((*text)[1]) == 'x' ? 2 : 0);
	__u64 value = 0;
	size_t length = 0;

	for (; g_ascii_isxdigit(digits[length]); length++)
		value = value << 4 | ((digits[length] & 0xf) + (digits[length] > '9' ? 9 : 0));
	*address = value;
	*text = digits + length;
	return length && length <= 2 * sizeof(value);
}

/*
 * They are /PREDICTION/TRANSACTION/ABORT/CYCLES/KIND/SPECULATION, of which older perfs have fewer.
 * False if another branch follows without a space.
 */
static bool read_flags(const char **text, struct perf_branch_entry *entry)
{
	const char *at = *text;

	for (unsigned int field = 0; !ends_word(*at); at++) {
		if (*at == 'x')
			return false;
		field += *at == '/';
		entry->mispred |= field == 1 && *at == 'M';
		entry->abort |= field == 3 && *at == 'A';
		/* N is for a branch that was not taken, which the run also goes on past. */
		if ((field == 1 && *at == 'N') ||
		    (*at == 'W' && g_str_has_prefix(at, "WRONG_PATH")))
			entry->spec = PERF_BR_SPEC_WRONG_PATH;
	}
	*text = at;
	return true;
}

/* What follows the address of its source. */
static bool read_rest_of_entry(const char **text, struct perf_branch_entry *entry)
{
	if (**text != '/')
		return false;
	++*text;
	return read_address(text, &entry->to) && (**text == '/' || ends_word(**text)) &&
	       read_flags(text, entry);
}

static bool read_entries(const char *text, struct sample_body *sample, GError **error)
{
	sample->depth = 0;
	for (bool is_first = true; *text && *text != '#';
	     text = skip_spaces(text), is_first = false) {
		struct perf_branch_entry entry = { 0 };
		const char *word = text;
		bool has_address = read_address(&text, &entry.from);

		/* The sample's own address, or one of its call chain. */
		if (has_address && is_first && ends_word(*text))
			continue;
		if (!has_address || !read_rest_of_entry(&text, &entry))
			return fail_as(error, FAILURE_DAMAGED,
				       "'%.*s' is no branch, as 0xFROM/0xTO/P would be",
				       (int)MIN(strcspn(word, " \t"), MAX_QUOTED_BYTES), word);
		if (sample->depth == MAX_DEPTH)
			return fail_as(error, FAILURE_DAMAGED,
				       "it has over %d branches, which is the limit", MAX_DEPTH);
		sample->entries[sample->depth++] = entry;
	}
	return true;
}

static bool read_sample(struct parser *parser, const char *line, GError **error)
{
	struct sample_body *sample = parser->sample;

	if (!read_entries(line, sample, error))
		return false;
	if (!sample->depth)
		return true;

	size_t size =
		offsetof(struct sample_body, entries) + sample->depth * sizeof(sample->entries[0]);
	const struct record record = { { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER },
				       { (const uint8_t *)sample, size } };
	uint32_t copies = parser->copies;

	parser->copies = 1;
	XXH3_128bits_update(parser->hash, &copies, sizeof(copies));
	XXH3_128bits_update(parser->hash, sample, size);
	return (parser->has_mapping || assume_mappings(parser, error)) &&
	       recording_add_sample(parser->recording, &record, copies, error) &&
	       (++parser->sample_lines % SAMPLES_PER_ROUND ||
		add_record(parser, RECORD_FINISHED_ROUND, 0, "", 0, error));
}

/* As in llvm-profgen, only its lack of indentation tells it from an address. */
static bool read_repeat_count(struct parser *parser, const char *digits, GError **error)
{
	uint64_t count = g_ascii_strtoull(digits, NULL, 10);

	if (!parser->has_mapping && !assume_mappings(parser, error))
		return false;
	if (g_ascii_strtoull(digits, NULL, 16) >= parser->lowest_address)
		return damaged(error, "it may be a count of repeats, which must then be split into "
				      "smaller ones, or an address, which must be indented");
	if (!count || count > MAX_COPIES)
		return fail_as(error, FAILURE_DAMAGED, "a count of repeats must be from 1 to %u",
			       MAX_COPIES);
	parser->copies = (uint32_t)count;
	return true;
}

static bool read_line(struct parser *parser, char *line, GError **error)
{
	const char *text = skip_spaces(g_strchomp(line));
	const char *record = strstr(text, "PERF_RECORD_");

	if (*text == '#')
		return true;
	if (record && !g_str_has_prefix(record, "PERF_RECORD_MMAP"))
		return true;
	if (record) {
		/* On a sample's line, a pid may look like an address. Here it cannot. */
		parser->script->has_pids = read_pid(text, &(uint32_t){ 0 }) == record;
		parser->sample->pid = 0;
		return read_mapping(parser, record, error);
	}
	/* The lines of a call chain start with a tab. They lie between a pid and its branches. */
	if (parser->script->has_pids && *line != '\t')
		text = read_pid(text, &parser->sample->pid) ?: text;
	else if (*line && !line[strspn(line, DIGITS)])
		return read_repeat_count(parser, line, error);
	return read_sample(parser, text, error);
}

/* The last line may lack its line feed. It was cut if it ends in an address where flags were due.
 */
static bool is_cut_within_branch(const char *line)
{
	return g_regex_match_simple("/[-MP]/.*\\s(0x?)?[0-9a-f]*(/(0x?)?[0-9a-f]*)?(?<!\\s)$", line,
				    G_REGEX_RAW, 0);
}

static bool read_lines(struct parser *parser, struct stream *stream, GError **error)
{
	g_autoptr(GString) line = g_string_new(NULL);
	g_autoptr(GError) cause = NULL;
	uint64_t number = 0;
	const char *bytes;
	size_t length;

	while (!cause && (bytes = stream_read_line(stream, &length))) {
		bool is_unfinished = bytes[length - 1] != '\n';

		if (!number++ && is_utf_16(bytes, length))
			return fail_with(
				error, "is UTF-16 text; convert it with iconv -f UTF-16 -t UTF-8");
		g_string_append_len(g_string_truncate(line, 0), bytes, (gssize)length);
		/* Files that were joined have one each. */
		if (g_str_has_prefix(line->str, BYTE_ORDER_MARK))
			g_string_erase(line, 0, strlen(BYTE_ORDER_MARK));
		if (strlen(line->str) < line->len)
			error_set(&cause, FAILURE_DAMAGED, "it is not text");
		else if (is_unfinished && length == STREAM_BUFFER_BYTES)
			error_set(&cause, FAILURE_DAMAGED,
				  "it has over %u bytes, which is the limit", STREAM_BUFFER_BYTES);
		else if (is_unfinished && is_cut_within_branch(line->str))
			parser->script->truncated = true;
		else
			read_line(parser, line->str, &cause);
	}
	if (error_is(cause, FAILURE_DAMAGED))
		return fail_with(error,
				 "cannot be read at line %" PRIu64
				 ": %s; remove that line, or " REMEDY,
				 number, cause->message);
	if (cause)
		return fail_from(error, &cause);
	return parser->recording->samples ||
	       fail_with(error, "has no branches; record with perf record -b and " REMEDY
				", or give the perf.data file itself");
}

bool script_read(struct script *script, struct stream *stream, struct recording *recording,
		 XXH3_state_t *hash, GError **error)
{
	const struct perf_event_attr attr = {
		.config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
		.sample_period = USUAL_PERIOD,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_BRANCH_STACK,
		.branch_sample_type = PERF_SAMPLE_BRANCH_ANY,
	};
	g_autoptr(GRegex) regex =
		g_regex_new(mapping_pattern, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
	g_autofree struct sample_body *sample = g_new0(struct sample_body, 1);
	struct parser parser = { script, recording, hash, regex, sample };

	parser.lowest_address = UINT64_MAX;
	parser.copies = 1;
	if (!events_add(&recording->events, (struct reader){ (const uint8_t *)&attr, sizeof(attr) },
			(struct reader){ 0 }, error))
		return false;

	struct event *event = recording->events.all->pdata[0];

	/* The text tells neither the event nor its period, so it gets a stratum of its own. */
	g_free(event->name);
	event->name = g_strdup("perf-script");
	return read_lines(&parser, stream, error);
}
