#include "binary/debug_info.h"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>

#include "base/read.h"
#include "binary/debug_link.h"
#include "binary/module.h"
#include "binary/split_units.h"

#define COMPRESSION_ZSTD 2 /* ELFCOMPRESS_ZSTD, which glibc 2.36 lacks */
#define FIRST_LIBDW_WITH_DWP "0.191"
#define NEWER_LIBDW_REMEDY "The program in spgo-bpf's release archive has such an elfutils."
#define LOOSE_FILES "Put them where they were built or beside the program, or "

static void end_handle(void *dwarf)
{
	dwarf_end(dwarf);
}

void debug_info_destroy(struct debug_info *debug_info)
{
	if (!debug_info)
		return;
	g_ptr_array_unref(debug_info->handles);
	elf_end(debug_info->supplement);
	elf_end(debug_info->elf);
	fd_close(&debug_info->fd);
	g_free(debug_info);
}

static Dwarf *begin_handle(struct debug_info *debug_info, Elf *elf)
{
	Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);

	if (dwarf)
		g_ptr_array_add(debug_info->handles, dwarf);
	return dwarf;
}

Dwarf *debug_info_add_handle(struct debug_info *debug_info)
{
	Dwarf *dwarf = begin_handle(debug_info, debug_info->elf);

	if (!dwarf || !debug_info->supplement)
		return dwarf;

	/* Left to itself, libdw would open a supplement without checking its build id. */
	Dwarf *supplement = begin_handle(debug_info, debug_info->supplement);

	if (!supplement)
		return NULL;
	dwarf_setalt(dwarf, supplement);
	return dwarf;
}

/* As a sentence that follows another, or empty. */
static char *describe_rejected(const struct debug_file *file)
{
	return file->rejected ? g_strdup_printf(" %s.", file->rejected) : g_strdup("");
}

static bool explain_absence(const struct binary *binary, const struct debug_links *links,
			    GError **error)
{
	g_autofree char *rejected = describe_rejected(&binary->debug);

	if (binary->kernel_path && !links->debug_name)
		return fail_as(
			error, FAILURE_NO_DEBUG_INFO,
			"%s has no debug info.%s Install the kernel's debug package, or name "
			"its build tree with --debug-dir. Otherwise build it with "
			"CONFIG_AUTOFDO_CLANG=y, and record again.",
			binary->path, rejected);
	if (links->debug_name)
		return fail_as(error, FAILURE_NO_DEBUG_INFO,
			       "%s has no debug info, and its debug file %s (build id %s) was not "
			       "found.%s Install its debug package, name the file with "
			       "--debug-file or --debug-dir, or set DEBUGINFOD_URLS.",
			       binary->path, links->debug_name, binary->build_id, rejected);
	return fail_as(error, FAILURE_NO_DEBUG_INFO,
		       "%s has no debug info.%s If it was stripped, name its debug file with "
		       "--debug-file or --debug-dir. Otherwise build it " DEBUG_INFO_REMEDY,
		       binary->path, rejected);
}

static bool explain_missing_supplement(const struct binary *binary, const struct debug_links *links,
				       GError **error)
{
	g_autofree char *rejected = describe_rejected(&binary->supplement);

	return fail_as(error, FAILURE_NO_DEBUG_INFO,
		       "the debug info of %s needs the dwz file %s (build id %s), which was not "
		       "found.%s Install the debug package that has it, or name it with "
		       "--debug-file or --debug-dir.",
		       binary->path, links->supplement_path, links->supplement_id, rejected);
}

/* libdw leaves compressed what it cannot expand, and treats it as absent. */
static bool check_compression(Elf *elf, const char *path, GError **error)
{
	static const char *const kinds[] = { "info", "abbrev", "line", "str" };
	GElf_Chdr compression;

	for (size_t i = 0; elf && i < G_N_ELEMENTS(kinds); i++) {
		if (gelf_getchdr(elf_debug_section(elf, kinds[i]), &compression) &&
		    compression.ch_type == COMPRESSION_ZSTD)
			return fail_as(
				error, FAILURE_NO_DEBUG_INFO,
				"the debug info in %s is compressed with zstd, which this "
				"libdw (%s) cannot read. Run objcopy "
				"--decompress-debug-sections on it, link with -gz=zlib, or "
				"use elfutils 0.189 or later, built with zstd. " NEWER_LIBDW_REMEDY,
				path, dwfl_version(NULL));
	}
	return true;
}

static bool check_size(Elf *elf, int fd, const char *path, GError **error)
{
	if (!elf || !elf_file_is_inflated(elf, fd))
		return true;
	return fail_as(error, FAILURE_NO_DEBUG_INFO,
		       "the debug info in %s claims far more bytes than the file holds, so it is "
		       "not read. If it is sound, run objcopy --decompress-debug-sections on it.",
		       path);
}

/* libdw opens the package by itself, and a pipe there would block it for ever. */
static bool check_package(const struct binary *binary, GError **error)
{
	g_autofree char *package = split_units_package(binary);

	if (!package || !g_file_test(package, G_FILE_TEST_EXISTS))
		return true;
	if (!g_file_test(package, G_FILE_TEST_IS_REGULAR))
		return fail_as(error, FAILURE_NO_DEBUG_INFO,
			       "%s is not a regular file, yet is named like the split debug info "
			       "of %s. Rename or remove it.",
			       package, binary->path);

	auto_fd int fd = open_regular_file(package);
	g_autoptr(Elf) elf = elf_file_begin(fd, ELF_C_READ);

	return check_size(elf, fd, package, error);
}

/*
 * Mapped, because only a small part of a large program's DWARF is ever read. Once libelf has the
 * contents, the descriptor serves only to tell libdw where the split units are.
 */
static bool map_dwarf(struct debug_info *debug_info, const struct binary *binary, GError **error)
{
	Elf_Cmd command = binary->linked_code ? ELF_C_READ : ELF_C_READ_MMAP;
	int anchor = split_units_anchor(binary);

	if (anchor == binary_dwarf_fd(binary)) {
		debug_info->elf = elf_file_begin(anchor, command);
		return true;
	}
	debug_info->fd = fcntl(binary_dwarf_fd(binary), F_DUPFD_CLOEXEC, 0);
	debug_info->elf = elf_file_begin(debug_info->fd, command);
	return (elf_rawfile(debug_info->elf, NULL) &&
		dup3(anchor, debug_info->fd, O_CLOEXEC) >= 0) ||
	       fail_with(error, "cannot read %s: %m. Check `ulimit -n`.", binary->debug.path);
}

/* Wherever it has been given no supplement, libdw opens what the link names, even a pipe. */
static bool has_unchecked_link(const struct debug_info *debug_info)
{
	Dwarf *last = debug_info->handles->pdata[debug_info->handles->len - 1];
	const char *path;
	const void *id;

	return dwelf_dwarf_gnu_debugaltlink(last, &path, &id) > 0;
}

bool debug_info_open(const struct binary *binary, struct debug_info **result, GError **error)
{
	auto_ptr(debug_links) links = debug_links_read(binary_dwarf_fd(binary));
	const char *path = binary->debug.path ?: binary->path;

	if (!links->has_dwarf)
		return explain_absence(binary, links, error);
	if (links->supplement_id && binary->supplement.fd < 0)
		return explain_missing_supplement(binary, links, error);

	auto_ptr(debug_info) debug_info = g_new0(struct debug_info, 1);

	debug_info->handles = g_ptr_array_new_with_free_func(end_handle);
	debug_info->fd = -1;
	if (!check_package(binary, error) || !map_dwarf(debug_info, binary, error))
		return false;
	if (links->supplement_id)
		debug_info->supplement = elf_file_begin(binary->supplement.fd, ELF_C_READ_MMAP);
	if (!check_size(debug_info->elf, binary_dwarf_fd(binary), path, error) ||
	    !check_size(debug_info->supplement, binary->supplement.fd, binary->supplement.path,
			error))
		return false;
	if (binary->linked_code) {
		module_place(debug_info->elf);
		module_relocate_dwarf(debug_info->elf);
	}
	debug_info->dwarf = debug_info_add_handle(debug_info);

	const char *cause = dwarf_errmsg(-1);

	if (!check_compression(debug_info->elf, path, error) ||
	    !check_compression(debug_info->supplement, binary->supplement.path, error))
		return false;
	if (!debug_info->dwarf)
		return fail_as(error, FAILURE_NO_DEBUG_INFO,
			       "cannot read the debug info of %s: %s. Build it " DEBUG_INFO_REMEDY,
			       path, cause);
	if (has_unchecked_link(debug_info))
		return fail_as(error, FAILURE_NO_DEBUG_INFO,
			       "the debug info of %s has a malformed link to a dwz file. Build "
			       "it " DEBUG_INFO_REMEDY,
			       path);

	/* Only now, since libdw has expanded the compressed sections in place. */
	const Elf_Data *lines = elf_getdata(elf_debug_section(debug_info->elf, "line"), NULL);

	debug_info->line_programs = lines && lines->d_buf ? lines : NULL;
	*result = g_steal_pointer(&debug_info);
	return true;
}

char *debug_info_split_remedy(const struct binary *binary)
{
	g_autofree char *package = split_units_package(binary);
	const char *version = dwfl_version(NULL);

	if (!package)
		return g_strdup("They are not looked for beside a file that is deleted or in a "
				"container. Run `spgo-bpf export` with --binary where the program "
				"has its .dwo files or its .dwp file.");
	if (strverscmp(version, FIRST_LIBDW_WITH_DWP) < 0)
		return g_strdup_printf(LOOSE_FILES
				       "build without -gsplit-dwarf. Reading %s instead "
				       "takes elfutils " FIRST_LIBDW_WITH_DWP
				       " or later, and this is %s. " NEWER_LIBDW_REMEDY,
				       package, version);
	if (g_file_test(package, G_FILE_TEST_EXISTS))
		return g_strdup_printf("%s lacks them: it is unreadable, damaged or of another "
				       "build. " LOOSE_FILES "replace it.",
				       package);
	return g_strdup_printf(LOOSE_FILES "their package at %s.", package);
}
