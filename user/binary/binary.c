#include "binary/binary.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>

#include "base/read.h"
#include "base/text.h"
#include "binary/kernel.h"
#include "binary/module.h"

#define HASHED_ID_DIGITS 40
#define MAX_HASHED_BYTES (512 << 20)

void debug_file_set(struct debug_file *file, int fd, const char *path)
{
	fd_close(&file->fd);
	g_free(file->path);
	file->fd = fd;
	file->path = g_strdup(path);
}

static void debug_file_deinit(struct debug_file *file)
{
	debug_file_set(file, -1, NULL);
	g_free(file->rejected);
}

struct binary *binary_create(const char *path)
{
	struct binary *binary = g_new0(struct binary, 1);

	binary->path = g_strdup(path);
	binary->fd = binary->debug.fd = binary->supplement.fd = -1;
	binary->segments = array_create(struct segment);
	return binary;
}

void binary_destroy(struct binary *binary)
{
	if (!binary)
		return;
	fd_close(&binary->fd);
	debug_file_deinit(&binary->debug);
	debug_file_deinit(&binary->supplement);
	g_free(binary->path);
	g_free(binary->build_id);
	g_free(binary->machine);
	g_free(binary->released_as);
	g_free(binary->kernel_path);
	g_bytes_unref(binary->linked_code);
	g_array_unref(binary->segments);
	g_free(binary);
}

static int read_linked_code(GBytes *code, uint64_t offset, void *bytes, size_t size)
{
	const void *region = g_bytes_get_region(code, 1, offset, size);

	if (!region)
		return -ENODATA;
	memcpy(bytes, region, size);
	return 0;
}

int binary_read(const struct binary *binary, uint64_t file_offset, void *bytes, size_t size)
{
	if (binary->linked_code)
		return read_linked_code(binary->linked_code, file_offset, bytes, size);
	file_offset += binary->offset_bias;
	while (size) {
		ssize_t length = pread(binary->fd, bytes, size, (off_t)file_offset);

		if (length <= 0)
			return length ? -errno : -ENODATA;
		bytes = (char *)bytes + length;
		file_offset += length;
		size -= length;
	}
	return 0;
}

/* libc has an interpreter and a static PIE has none, so the dynamic section decides. */
static bool is_marked_pie(Elf *elf, const GElf_Phdr *dynamic)
{
	Elf_Data *data = elf_getdata_rawchunk(elf, (int64_t)dynamic->p_offset,
					      MIN(dynamic->p_filesz, 1 << 16), ELF_T_DYN);
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry); i++) {
		if (entry.d_tag == DT_DEBUG ||
		    (entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE)))
			return true;
	}
	return false;
}

static int read_program_headers(struct binary *binary, Elf *elf)
{
	bool dynamic_seen = false;
	size_t count;

	if (elf_getphdrnum(elf, &count) < 0)
		return -ENOEXEC;
	for (size_t i = 0; i < count; i++) {
		GElf_Phdr header;

		if (!gelf_getphdr(elf, (int)i, &header))
			return -ENOEXEC;
		if (header.p_type == PT_DYNAMIC && !dynamic_seen) {
			binary->is_program |= is_marked_pie(elf, &header);
			dynamic_seen = true;
		}
		if (header.p_type != PT_LOAD || !(header.p_flags & PF_X) || !header.p_filesz)
			continue;
		if (header.p_filesz > INT64_MAX || header.p_offset > INT64_MAX - header.p_filesz ||
		    header.p_vaddr > UINT64_MAX - header.p_filesz)
			return -ENOEXEC;

		struct segment segment = { header.p_offset, header.p_vaddr, header.p_filesz };

		g_array_append_val(binary->segments, segment);
	}
	return 0;
}

/* The recorder waits for the hash, so the file must not claim more code than it really holds. */
static bool is_quick_to_hash(const struct binary *binary)
{
	uint64_t bytes = 0, first = UINT64_MAX;

	array_for_each(const struct segment, segment, binary->segments) {
		bytes += MIN(segment->size, MAX_HASHED_BYTES + 1);
		first = MIN(first, segment->file_offset);
	}
	return bytes <= MAX_HASHED_BYTES && !file_range_is_hollow(binary->fd, first, bytes);
}

static int hash_code(struct binary *binary)
{
	if (!is_quick_to_hash(binary))
		return -ENOEXEC;

	g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
	uint8_t chunk[1 << 16];

	array_for_each(const struct segment, segment, binary->segments) {
		uint64_t end = segment->file_offset + segment->size;

		/* strip rewrites the ELF header, which some linkers put in the code segment. */
		for (uint64_t at = MAX(segment->file_offset, sizeof(Elf64_Ehdr)); at < end;
		     at += sizeof(chunk)) {
			size_t size = MIN(sizeof(chunk), end - at);

			if (binary_read(binary, at, chunk, size))
				return -ENOEXEC;
			g_checksum_update(hash, chunk, (gssize)size);
		}
	}
	binary->build_id = g_strndup(g_checksum_get_string(hash), HASHED_ID_DIGITS);
	binary->build_id_is_hash = true;
	return 0;
}

static int read_build_id(struct binary *binary, Elf *elf)
{
	const void *note;
	ssize_t length = dwelf_elf_gnu_build_id(elf, &note);

	if (length <= 0 || length > BUILD_ID_MAX_BYTES)
		return hash_code(binary);
	binary->build_id = hex_encode(note, length);
	return 0;
}

static void read_machine(struct binary *binary, const GElf_Ehdr *header)
{
	bool is_64_bit = header->e_ident[EI_CLASS] == ELFCLASS64;
	bool is_little_endian = header->e_ident[EI_DATA] == ELFDATA2LSB;
	const struct arch *arch = arch_find(header->e_machine);
	g_autofree char *number = g_strdup_printf("ELF machine %u", header->e_machine);
	const char *name = arch ? arch->name : dwelf_elf_e_machine_string(header->e_machine);

	binary->arch = is_64_bit && is_little_endian ? arch : NULL;
	binary->machine = g_strconcat(is_64_bit ? "" : "32-bit ",
				      is_little_endian ? "" : "big-endian ", name ?: number, NULL);
}

static int read_module(struct binary *binary, Elf *elf)
{
	return module_adopt(binary, elf) ?: read_build_id(binary, elf);
}

static int read_linked(struct binary *binary, Elf *elf)
{
	int error = read_program_headers(binary, elf) ?: read_build_id(binary, elf);

	return error ?: kernel_image_adopt(binary, elf);
}

int binary_open_fd(int fd, const char *path, struct binary **result)
{
	g_autoptr(Elf) elf = elf_file_begin(fd, ELF_C_READ);
	GElf_Ehdr header;

	if (!elf || !gelf_getehdr(elf, &header) ||
	    (header.e_type != ET_EXEC && header.e_type != ET_DYN && !module_recognize(elf)))
		return -ENOEXEC;

	auto_ptr(binary) binary = binary_create(path);

	read_machine(binary, &header);
	binary->is_program = header.e_type == ET_EXEC;
	binary->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (binary->fd < 0)
		return -errno;

	int error = header.e_type == ET_REL ? read_module(binary, elf) : read_linked(binary, elf);

	if (!error)
		*result = g_steal_pointer(&binary);
	return error;
}

bool binary_open(const char *path, struct binary **binary, GError **error)
{
	/* Non-blocking, or a named pipe would hang us. */
	auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0)
		return fail_with(error, "cannot open %s: %m. %s", path,
				 is_out_of_descriptors(errno)
					 ? "Raise `ulimit -n`."
					 : "Check the path and its permissions.");

	int result = binary_open_fd(fd, path, binary);

	if (result == -ENOEXEC)
		return fail_with(error,
				 "%s is not a whole ELF executable or shared library. Name the "
				 "program itself, not a script or an object file.",
				 path);
	return !result || fail_with(error, "cannot open %s: %s. Check `ulimit -n`.", path,
				    g_strerror(-result));
}

bool binary_check_code(const struct binary *binary, GError **error)
{
	return binary->segments->len ||
	       fail_with(error,
			 "%s holds no code; it may be only debug info. Name the program itself, "
			 "and this file with --debug-file.",
			 binary->path);
}

bool binary_check_arch(const struct binary *binary, GError **error)
{
	return binary->arch ||
	       fail_with(error,
			 "%s is a binary for %s, and only the 64-bit code of " ARCH_NAMES
			 " can be read. Record such a build of the same source; of this one, only "
			 "--format counts can be exported.",
			 binary->path, binary->machine);
}

struct binary *binary_open_quietly(const char *path)
{
	struct binary *binary = NULL;
	auto_fd int fd = open_regular_file(path);

	return fd < 0 || binary_open_fd(fd, path, &binary) ? NULL : binary;
}
