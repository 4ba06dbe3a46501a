#include "binary/split_units.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/read.h"
#include "binary/elf_file.h"

/* NULL for a file that was deleted, or that has no name among our mounts. */
static char *real_name(int fd)
{
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);

	return realpath(link, NULL);
}

static char *package_beside(int fd)
{
	g_autofree char *name = real_name(fd);

	return name ? g_strconcat(name, PACKAGE_SUFFIX, NULL) : NULL;
}

static bool has_package(int fd)
{
	g_autofree char *package = package_beside(fd);

	return package && g_file_test(package, G_FILE_TEST_EXISTS);
}

int split_units_anchor(const struct binary *binary)
{
	int fd = binary_dwarf_fd(binary);

	return fd == binary->fd || has_package(fd) || !has_package(binary->fd) ? fd : binary->fd;
}

char *split_units_package(const struct binary *binary)
{
	return package_beside(split_units_anchor(binary));
}

int split_units_open_package(const struct binary *binary)
{
	int anchor = split_units_anchor(binary);
	g_autofree char *name = real_name(anchor);
	g_autofree char *package = package_beside(anchor);
	struct stat held, named;

	/* The name of a file in a container may be that of another file here. */
	if (!name || !package || fstat(anchor, &held) < 0 || stat(name, &named) < 0 ||
	    held.st_dev != named.st_dev || held.st_ino != named.st_ino)
		return -1;

	auto_fd int fd = open_regular_file(package);
	g_autoptr(Elf) elf = elf_file_begin(fd, ELF_C_READ);

	return elf && elf_section_named(elf, ".debug_cu_index") ? g_steal_fd(&fd) : -1;
}
