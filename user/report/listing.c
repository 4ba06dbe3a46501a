#include "report/listing.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/json.h"
#include "base/read.h"
#include "report/source_path.h"

#define MAX_SOURCE_MIB 32
#define MAX_KEPT_BYTES (512 << 20)
#define MAX_LINE_BYTES 400
/* Lines without code are shown around those with, and between them unless there are many. */
#define CONTEXT_LINES 2
#define MAX_GAP_LINES 30
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct source_file {
	GString *bytes;		 /* NULL if it was not read */
	struct source_text text; /* its lines point into those */
	char *problem;
};

struct sources {
	const GPtrArray *directories;
	GHashTable *files; /* by the path in the debug info */
	size_t kept_bytes;
};

static void source_file_free(void *pointer)
{
	struct source_file *file = pointer;

	if (file->bytes)
		g_string_free(file->bytes, true);
	g_ptr_array_unref(file->text.lines);
	g_free(file->text.md5);
	g_free(file->text.plain_md5);
	g_free(file->problem);
	g_free(file);
}

struct sources *sources_create(const GPtrArray *directories)
{
	struct sources *sources = g_new0(struct sources, 1);

	sources->directories = directories;
	sources->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, source_file_free);
	return sources;
}

void sources_destroy(struct sources *sources)
{
	if (!sources)
		return;
	g_hash_table_unref(sources->files);
	g_free(sources);
}

/* Compilers end a line at LF, CR LF or a lone CR. */
static void split_lines(struct source_file *file)
{
	g_autoptr(GChecksum) plain = g_checksum_new(G_CHECKSUM_MD5);
	char *at = file->bytes->str;

	if (g_str_has_prefix(at, BYTE_ORDER_MARK))
		at += strlen(BYTE_ORDER_MARK);
	while (*at) {
		char *end = at + strcspn(at, "\r\n");

		g_ptr_array_add(file->text.lines, at);
		g_checksum_update(plain, (const uint8_t *)at, end - at);
		g_checksum_update(plain, (const uint8_t *)"\n", *end != 0);
		at = end + (*end != 0) + (end[0] == '\r' && end[1] == '\n');
		*end = 0;
	}
	file->text.plain_md5 = g_strdup(g_checksum_get_string(plain));
}

static const char *read_file(struct sources *sources, const char *path, struct source_file *file)
{
	if (!sources->directories)
		return "it was not asked for";
	if (sources->kept_bytes > MAX_KEPT_BYTES)
		return "the report holds too much source already; ask for this --function alone";

	g_autofree char *found = source_path_find(sources->directories, path);
	/* Through one handle, the file that is judged is the one that is read. */
	auto_fd int handle = open(found, O_PATH | O_CLOEXEC);

	if (handle < 0 && errno == ENOENT)
		return "it is not there. Name the directory that it has moved to with --source-dir";
	if (handle < 0)
		return g_strerror(errno);

	g_autofree char *same_file = g_strdup_printf("/proc/self/fd/%d", handle);
	g_autofree char *real_path = g_file_read_link(same_file, NULL);
	struct stat status;
	const char *objection =
		!fstat(handle, &status) && S_ISREG(status.st_mode)
			? source_path_objection(sources->directories, real_path ?: "")
			: "it is not a regular file";

	if (objection)
		return objection;
	file->bytes = read_untrusted_file(same_file, MAX_SOURCE_MIB << 20);
	if (!file->bytes && errno == EFBIG)
		return "it is larger than " G_STRINGIFY(MAX_SOURCE_MIB) " MiB";
	if (!file->bytes)
		return g_strerror(errno);
	sources->kept_bytes += file->bytes->len;
	if (strlen(file->bytes->str) != file->bytes->len)
		return "it is not text";
	file->text.md5 = g_compute_checksum_for_string(G_CHECKSUM_MD5, file->bytes->str, -1);
	file->text.modified_unix_ns = (int64_t)timespec_ns(status.st_mtim);
	split_lines(file);
	return NULL;
}

static const struct source_file *source_file_of(struct sources *sources, const char *path)
{
	struct source_file *file = g_hash_table_lookup(sources->files, path ?: "");

	if (file)
		return file;
	file = g_new0(struct source_file, 1);
	file->text.lines = g_ptr_array_new();
	g_hash_table_insert(sources->files, g_strdup(path ?: ""), file);

	const char *cause =
		path && *path ? read_file(sources, path, file) : "the debug info names no file";

	if (cause)
		file->problem = g_strdup_printf("The source is not shown: %s.", cause);
	return file;
}

static json_t *add_row(json_t *rows, const GPtrArray *texts, uint64_t line)
{
	json_t *row = json_pack("{sI}", "line", (json_int_t)line);

	if (line <= texts->len) {
		g_autofree char *text = g_strndup(texts->pdata[line - 1], MAX_LINE_BYTES);

		json_object_set_new(row, "text", json_text(text));
	}
	json_array_append_new(rows, row);
	return row;
}

static void add_text(json_t *rows, const GPtrArray *texts, uint64_t first, uint64_t end)
{
	for (uint64_t line = first; line < end && line <= texts->len; line++)
		add_row(rows, texts, line);
}

static void add_counted_row(json_t *rows, const GPtrArray *texts, const struct routine_line *line,
			    double scale)
{
	json_t *row = add_row(rows, texts, line->line);

	json_object_set_new(row, "count", json_count(line->count));
	json_object_set_new(row, "share", json_figure(line->weight * scale));
	if (!line->inlined)
		return;

	json_t *inlined = json_array();

	for (unsigned int i = 0; i < line->inlined->len; i++)
		json_array_append_new(
			inlined, json_count(((const struct routine *)line->inlined->pdata[i])->id));
	json_object_set_new(row, "inlined", inlined);
}

/* `lines` are in one file, and in order. */
static json_t *list_file(struct sources *sources, const struct provenance *provenance,
			 const struct routine *routine, const struct routine_line *const *lines,
			 size_t count, double scale)
{
	const struct source_file *file = source_file_of(sources, lines[0]->file);
	struct source_finding finding =
		file->problem ? (struct source_finding){ .problem = file->problem }
			      : source_check(provenance, &file->text, routine, lines, count);
	g_autoptr(GPtrArray) texts = finding.state == SOURCE_IS_CHANGED
					     ? g_ptr_array_new()
					     : g_ptr_array_ref(file->text.lines);
	bool starts_here =
		lines[0]->file == routine->file && routine->line && routine->line <= lines[0]->line;
	uint64_t next = starts_here ? routine->line : lines[0]->line;
	json_t *rows = json_array();

	for (size_t i = 0; i < count; i++) {
		uint64_t line = lines[i]->line;

		if (line - next > MAX_GAP_LINES) {
			add_text(rows, texts, next, next + CONTEXT_LINES);
			next = line - CONTEXT_LINES;
		}
		add_text(rows, texts, next, line);
		add_counted_row(rows, texts, lines[i], scale);
		next = line + 1;
	}
	add_text(rows, texts, next, next + CONTEXT_LINES);
	return json_pack("{so ss? so so}", "file", json_text(lines[0]->file), "check",
			 file->problem ? NULL : source_state_name(finding.state), "problem",
			 json_text(finding.problem), "lines", rows);
}

/* The function's own file comes first. */
static int compare_lines(const void *left, const void *right, void *own_file)
{
	const struct routine_line *a = *(void *const *)left, *b = *(void *const *)right;

	if (a->file == b->file)
		return COMPARE(a->line, b->line);
	return COMPARE(a->file != own_file, b->file != own_file) ?: g_strcmp0(a->file, b->file);
}

json_t *listing_create(struct sources *sources, const struct provenance *provenance,
		       const struct routine *routine, double scale)
{
	const struct routine_line *const *lines = (void *)routine->lines->pdata;
	json_t *files = json_array();

	g_ptr_array_sort_with_data(routine->lines, compare_lines, (void *)routine->file);
	for (unsigned int first = 0, end = 0; first < routine->lines->len; first = end) {
		while (end < routine->lines->len && lines[end]->file == lines[first]->file)
			end++;
		json_array_append_new(files, list_file(sources, provenance, routine, lines + first,
						       end - first, scale));
	}
	return files;
}
