#include "perfdata/identify.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/mapped_path.h"
#include "binary/binary.h"
#include "binary/build_id.h"
#include "perfdata/misfit.h"

/* From a process's start to its first sample, and from the last sample to the file's end. */
#define UNSAMPLED_NS (5 * (int64_t)NS_PER_SECOND)

static bool is_from_this_host(const struct origin *origin)
{
	return !g_strcmp0(origin->hostname, g_get_host_name());
}

/* The latest time of day at which the file can have been mapped. */
static __int128 mapped_by_unix_ns(const struct recording *recording,
				  const struct recorded_file *file, int64_t end_unix_ns)
{
	uint64_t mapped_ns =
		CLAMP(file->last_mapped_ns, recording->first_sample_ns, recording->last_sample_ns);

	return (__int128)end_unix_ns - (recording->last_sample_ns - mapped_ns);
}

static bool has_inode(const struct binary *binary, const struct recorded_file *file)
{
	struct stat status;
	long generation = 0;

	if (fstat(binary->fd, &status) < 0 || status.st_ino != file->inode)
		return false;
	/* A linker's new output often gets the number of the old one. Not every file system tells.
	 */
	return !file->inode_generation || ioctl(binary->fd, FS_IOC_GETVERSION, &generation) < 0 ||
	       (uint32_t)generation == (uint32_t)file->inode_generation;
}

/* Whether `binary`, which is at the file's path now, is the file itself and unchanged. */
static bool is_same_file(const struct binary *binary, const struct recorded_file *file,
			 const struct origin *origin, __int128 mapped_ns)
{
	struct stat status;

	if (!binary || fstat(binary->fd, &status) < 0 || timespec_ns(status.st_mtim) > mapped_ns)
		return false;
	if (file->inode)
		return has_inode(binary, file);
	return is_from_this_host(origin);
}

/* Whether `binary` took the file's place while perf still ran, so that perf listed its build id. */
static bool took_its_place(const struct binary *binary, const struct recorded_file *file,
			   __int128 mapped_ns, int64_t end_unix_ns)
{
	struct stat status;

	if (!file->inode || fstat(binary->fd, &status) < 0 ||
	    timespec_ns(status.st_ctim) > end_unix_ns)
		return false;
	if (has_inode(binary, file))
		return timespec_ns(status.st_mtim) > mapped_ns;
	return timespec_ns(status.st_ctim) > mapped_ns - UNSAMPLED_NS;
}

/* perf read the build id from whatever was at the path when it finished. */
static bool was_mapped_last(const struct recorded_file *file, const GPtrArray *namesakes)
{
	ptr_array_for_each(const struct recorded_file, other, namesakes) {
		if (other != file && other->inode == file->inode &&
		    other->last_mapped_ns >= file->last_mapped_ns)
			return false;
	}
	return true;
}

/* A pipe or a copy has lost its date, and so cannot show that a file was overwritten in place. */
static bool fits_code(const struct binary *binary, const struct recorded_file *file)
{
	g_autoptr(GPtrArray) tables = g_ptr_array_new();

	array_for_each(const struct file_share, share, file->shares) {
		for (size_t i = 0; i < POSITIONS; i++)
			g_ptr_array_add(tables, share->edges[i]);
	}
	return !misfit_find(binary, tables, &file->mapped);
}

/* A mapping without an inode does not show that its path had another file. */
static bool are_one_file(const GPtrArray *namesakes)
{
	struct recorded_file *const *all = (struct recorded_file *const *)namesakes->pdata;

	return namesakes->len == 1 || (namesakes->len == 2 && !all[0]->inode != !all[1]->inode);
}

/* The file, or else the same one with its inode. */
static const struct recorded_file *best_known(const struct recording *recording,
					      const struct recorded_file *file)
{
	const GPtrArray *namesakes = g_hash_table_lookup(recording->files.by_path, file->path);

	if (file->build_id || file->inode || namesakes->len == 1 || !are_one_file(namesakes))
		return file;
	return namesakes->pdata[namesakes->pdata[0] == file];
}

static enum evidence weigh_evidence(const struct recording *recording,
				    const struct recorded_file *file, const struct binary *present,
				    int64_t end_unix_ns, const char **build_id)
{
	*build_id = file->build_id;
	if (*build_id)
		return EVIDENCE_BUILD_ID;

	const GPtrArray *namesakes = g_hash_table_lookup(recording->files.by_path, file->path);
	const char *listed = g_hash_table_lookup(recording->origin.build_ids, file->path);
	__int128 mapped_ns = mapped_by_unix_ns(recording, file, end_unix_ns);
	const char *mapped = g_hash_table_lookup(recording->files.build_ids, file->path);
	const struct recorded_file *known = best_known(recording, file);
	bool is_contested = !are_one_file(namesakes) || (listed && !*listed);

	if (listed && !is_contested) {
		if (present && build_id_matches(listed, present->build_id) &&
		    is_from_this_host(&recording->origin) &&
		    took_its_place(present, known, mapped_ns, end_unix_ns))
			return EVIDENCE_CONFLICT;
		*build_id = listed;
		return EVIDENCE_BUILD_ID;
	}
	if (is_same_file(present, known, &recording->origin, mapped_ns) &&
	    (!is_contested || (file->inode && was_mapped_last(file, namesakes))) &&
	    fits_code(present, file)) {
		*build_id = present->build_id;
		return EVIDENCE_SAME_FILE;
	}
	/* The kernel gives the inode in place of a build id whose page is not in memory. */
	if (!is_contested && mapped && *mapped) {
		*build_id = mapped;
		return EVIDENCE_BUILD_ID;
	}
	return is_contested ? EVIDENCE_CONFLICT : EVIDENCE_NONE;
}

static bool is_named_like_a_library(const char *path)
{
	return g_regex_match_simple("\\.(so(\\.[^/]*)?|ko)$", path, G_REGEX_RAW, 0);
}

struct counts *identify_file(const struct recording *recording, const struct recorded_file *file,
			     const uint8_t run_id[RUN_ID_BYTES], int64_t end_unix_ns,
			     enum evidence *evidence)
{
	auto_ptr(binary) present = binary_open_quietly(file->path);
	g_autofree char *path = g_strndup(file->path, mapped_path_length(file->path));
	const char *build_id;

	*evidence = weigh_evidence(recording, file, present, end_unix_ns, &build_id);
	if (build_id && present && build_id_matches(build_id, present->build_id)) {
		struct counts *counts = counts_create(present->build_id, path);

		counts->is_program = present->is_program;
		g_array_append_vals(counts->segments, present->segments->data,
				    present->segments->len);
		return counts;
	}

	/* Two recordings may hold two builds of one inode and path, which a merge must keep apart.
	 */
	const struct recorded_file *known = best_known(recording, file);
	g_autofree char *recording_name = g_base64_encode(run_id, RUN_ID_BYTES);
	g_autofree char *description =
		g_strdup_printf("%s %" PRIx64 ".%" PRIx64 " %s", recording_name, known->inode,
				known->inode_generation, file->path);
	g_autofree char *stand_in = build_id_stand_in(description);
	struct counts *counts = counts_create(build_id ?: stand_in, path);

	if (!build_id && file->mapped.size)
		g_array_append_val(counts->segments, file->mapped);
	counts->is_program = !is_named_like_a_library(path);
	return counts;
}
