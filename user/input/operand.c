#include "input/operand.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/log.h"
#include "binary/build_id.h"
#include "counts/problem.h"
#include "dwarf/compiler.h"
#include "export/builds.h"
#include "format/writers.h"
#include "input/build.h"
#include "perfdata/perfdata.h"

#define COUNTS_SIGNATURE "\x89SPGO"

GPtrArray *binaries_create(void)
{
	return g_ptr_array_new_with_free_func(binary_free);
}

bool binaries_have(const GPtrArray *binaries, const char *build_id)
{
	for (unsigned int i = 0; i < binaries->len; i++) {
		if (!strcmp(((const struct binary *)binaries->pdata[i])->build_id, build_id))
			return true;
	}
	return false;
}

void profile_input_destroy(struct profile_input *input)
{
	if (!input)
		return;
	fd_close(&input->copy_fd);
	g_free(input->path);
	profile_file_destroy(input->file);
	g_ptr_array_unref(input->binaries);
	g_free(input);
}

static enum input_kind recognize(const uint8_t *start, size_t size)
{
	if (size < IMPORT_MAGIC_BYTES)
		return INPUT_PROFILE;
	if (!memcmp(start, COUNTS_SIGNATURE, strlen(COUNTS_SIGNATURE)) ||
	    perfdata_importer.recognizes(start))
		return INPUT_COUNTS;
	return memcmp(start, ELFMAG, SELFMAG) ? INPUT_PROFILE : INPUT_BINARY;
}

/* A pipe can be read only once, and the readers of counts and binaries take a path. */
static int keep_copy(struct profile_input *input, GBytes *bytes, char **problem)
{
	ssize_t size = (ssize_t)g_bytes_get_size(bytes);

	input->copy_fd = memfd_create("input", MFD_CLOEXEC);
	if (input->copy_fd < 0 ||
	    write(input->copy_fd, g_bytes_get_data(bytes, NULL), size) != size)
		return set_problem(problem, -ENOMEM, "does not fit in memory; name its file");
	g_free(input->path);
	input->path = g_strdup_printf("/proc/self/fd/%d", input->copy_fd);
	return 0;
}

static int examine(struct profile_input *input, int fd, char **problem)
{
	g_autoptr(GBytes) bytes = NULL;
	uint8_t magic[IMPORT_MAGIC_BYTES];
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return set_problem(problem, -errno,
				   "cannot be read: %s; check the path and its permissions",
				   g_strerror(errno));
	if (isatty(fd))
		return set_problem(problem, -EINVAL, "is a terminal; pipe a file in, or name one");
	if (S_ISDIR(status.st_mode))
		return 0;
	if (S_ISREG(status.st_mode) && pread(fd, magic, sizeof(magic), 0) == sizeof(magic) &&
	    (input->kind = recognize(magic, sizeof(magic))) != INPUT_PROFILE)
		return 0;

	int error = profile_file_read_bytes(fd, &bytes, problem);

	if (error)
		return error;
	input->kind = recognize(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
	if (input->kind != INPUT_PROFILE)
		return keep_copy(input, bytes, problem);
	return profile_file_parse(bytes, &input->file, problem);
}

int profile_input_open(const char *operand, struct profile_input **result)
{
	auto_destroy(profile_input) struct profile_input *input = g_new(struct profile_input, 1);
	g_autofree char *problem = NULL;
	bool is_standard = !strcmp(operand, "-");

	*input = (struct profile_input){ is_standard ? "standard input" : operand, INPUT_COUNTS,
					 g_strdup(operand), -1, .binaries = binaries_create() };

	auto_fd int fd = is_standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
				     : open(operand, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	int error = examine(input, fd, &problem);

	if (error)
		return log_error(error, "%s %s", input->name, problem);
	*result = g_steal_pointer(&input);
	return 0;
}

static bool may_have_counts(const GPtrArray *sums, const struct binary *binary)
{
	g_autofree char *name = g_path_get_basename(binary->path);

	for (unsigned int i = 0; i < sums->len; i++) {
		const struct counts *counts = sums->pdata[i];
		g_autofree char *recorded_name = g_path_get_basename(counts->path);

		if (build_id_is_stand_in(counts->build_id)
			    ? !strcmp(name, recorded_name)
			    : build_id_matches(counts->build_id, binary->build_id))
			return true;
	}
	return false;
}

/* The other side's binaries and debug files are among those named, and are no mistake here. */
static int find_sources(const struct reading *reading, const GPtrArray *sums, GArray **sources)
{
	g_autoptr(GPtrArray) recorded = g_ptr_array_new();
	g_autoptr(GPtrArray) no_files = g_ptr_array_new();
	struct export_request request = { .reading = *reading };

	for (char **path = reading->binaries; path && *path; path++) {
		auto_destroy(binary) struct binary *named = NULL;
		int error = binary_open(*path, &named);

		if (error)
			return error;
		if (may_have_counts(sums, named))
			g_ptr_array_add(recorded, *path);
	}
	g_ptr_array_add(recorded, NULL);
	request.reading.binaries = (char **)recorded->pdata;
	request.reading.debug.files = no_files;

	int error = export_sources_find(&request, sums, sources);

	for (unsigned int i = 0; !error && reading->debug.files->len && i < (*sources)->len; i++)
		select_debug_files(
			&reading->debug, (const char *const *)reading->inputs,
			(struct binary *)g_array_index(*sources, struct export_source, i).binary);
	return error;
}

/* The oldest that reads it. GCC 12 and 13 share a file version, but only 13 has discriminators. */
static unsigned int gcc_that_reads(const struct profile_file *file)
{
	unsigned int version = OLDEST_TESTED_GCC;

	while (gcc_file_version(version) < file->gcc_file_version && version < NEWEST_TESTED_GCC)
		version++;
	if (profile_has_discriminators(file->profile))
		version = MAX(version, FIRST_GCC_WITH_LINE_DISCRIMINATORS);
	return version;
}

int profile_input_symbolize(struct profile_input *input, const struct reading *reading,
			    const struct profile_file *like)
{
	bool for_gcc = like && like->format == FORMAT_GCC;
	const struct export_options options = { .format = for_gcc ? FORMAT_GCC : FORMAT_LLVM,
						.gcc_version = for_gcc ? gcc_that_reads(like) : 0,
						.keep_raw = reading->keep_raw,
						.threads = reading->threads };
	g_autoptr(GPtrArray) sums = NULL;
	g_autoptr(GArray) sources = NULL;
	auto_destroy(exported) struct exported *exported = NULL;
	g_autofree char *problem = NULL;
	char *inputs[] = { input->path, NULL };
	struct reading alone = *reading;

	alone.inputs = inputs;
	alone.input_count = 1;

	int error = reading_sum(&alone, &sums) ?: find_sources(&alone, sums, &sources);

	/* By way of the file, so that counts and their own export are exactly alike. */
	if (!error)
		error = export_profiles(&g_array_index(sources, struct export_source, 0),
					sources->len, &options, &exported);
	if (error)
		return error;
	array_for_each(struct export_source, source, sources) {
		g_ptr_array_add(input->binaries, (struct binary *)source->binary);
		source->binary = NULL;
	}
	error = profile_file_parse(exported->bytes, &input->file, &problem);
	return error ? log_error(error, "the profile of %s %s", input->name, problem) : 0;
}
