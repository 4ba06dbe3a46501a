#include "gcda/compile.h"

#include <sys/mman.h>

#include "base/output_file.h"
#include "gimple/unit.h"

/*
 * GCC writes its dump line by line, which on a disk takes a third of its time. So `path` becomes a
 * link to memory, for us and for a child that inherits the result. If that fails, the disk serves.
 */
static int keep_in_memory(const char *path)
{
	auto_fd int fd = memfd_create("dump", 0);
	g_autofree char *target = g_strdup_printf("/proc/self/fd/%d", fd);

	return fd >= 0 && !symlink(target, path) ? g_steal_fd(&fd) : -1;
}

static bool synthesize(const struct gcda_source *source, const struct proper *proper,
		       const char *scratch, struct gcda_file *file, GError **error)
{
	g_autofree char *stem = file_stem(proper_source(proper));
	g_autofree char *dump = g_strdup_printf("%s/%s.profile", scratch, stem);
	g_autofree char *notes = g_strdup_printf("%s/%s.gcno", scratch, stem);
	G_GNUC_UNUSED auto_fd int memory = keep_in_memory(dump);
	bool ok = proper_write_graphs(proper, dump, notes, error) &&
		  (gcda_synthesize(source, dump, notes, file, error) ||
		   fail_about(error, "gave no flow graphs that can be read:"));

	unlink(dump);
	unlink(notes);
	return ok;
}

bool gcda_prepare_compile(const struct gcda_source *source, const struct proper *proper,
			  const char *scratch, struct gcda_file *file, GError **error)
{
	if (!synthesize(source, proper, scratch, file, error))
		return false;

	g_autoptr(GString) contents = g_steal_pointer(&file->contents);
	g_autoptr(GPtrArray) flags = owning_list_create();
	g_autofree char *path = proper_add_use_flags(proper, scratch, flags);
	g_autofree char *directory = g_path_get_dirname(path);

	if (!gcda_check_share(file, error))
		return false;
	/* If this fails, writing says why. */
	g_mkdir_with_parents(directory, 0700);
	return output_write(path, contents, error) || fail_about(error, "got no counts:");
}
