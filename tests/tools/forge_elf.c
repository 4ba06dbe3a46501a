/*
 * Usage: forge_elf FILE section NAME SIZE	claims that size for the section
 *	  forge_elf FILE segment TYPE SIZE	or for the first executable (1) or note (4) segment
 *	  forge_elf FILE count sections SIZE	or for the table of sections
 *
 * The 64-bit FILE grows by a hole, so that the claim lies within it.
 */
#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/cleanup.h"

static void forge_section(uint8_t *file, const char *name, uint64_t size)
{
	const Elf64_Ehdr *header = (void *)file;
	Elf64_Shdr *sections = (void *)(file + header->e_shoff);
	const char *names = (char *)file + sections[header->e_shstrndx].sh_offset;

	for (size_t i = 0; i < header->e_shnum; i++) {
		if (!strcmp(names + sections[i].sh_name, name)) {
			sections[i].sh_size = size - size % MAX(sections[i].sh_entsize, 1);
			return;
		}
	}
	errx(EXIT_FAILURE, "there is no section %s", name);
}

static void forge_segment(uint8_t *file, uint32_t type, uint64_t size)
{
	const Elf64_Ehdr *header = (void *)file;
	Elf64_Phdr *segments = (void *)(file + header->e_phoff);

	for (size_t i = 0; i < header->e_phnum; i++) {
		if (segments[i].p_type == type && (type != PT_LOAD || segments[i].p_flags & PF_X)) {
			segments[i].p_filesz = segments[i].p_memsz = size;
			return;
		}
	}
	errx(EXIT_FAILURE, "there is no segment of type %u", type);
}

static void forge_count(uint8_t *file, uint64_t size)
{
	Elf64_Ehdr *header = (void *)file;
	Elf64_Shdr *first = (void *)(file + header->e_shoff);

	header->e_shnum = 0;
	first->sh_size = size / sizeof(*first);
}

int main(int argc, char **argv)
{
	if (argc != 5)
		errx(2, "see the top of forge_elf.c for its usage");

	auto_fd int fd = open(argv[1], O_RDWR | O_CLOEXEC);
	uint64_t size = strtoull(argv[4], NULL, 0);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		err(EXIT_FAILURE, "%s", argv[1]);

	uint8_t *file = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (file == MAP_FAILED || ftruncate(fd, status.st_size + (off_t)size) < 0)
		err(EXIT_FAILURE, "%s", argv[1]);
	if (!strcmp(argv[2], "section"))
		forge_section(file, argv[3], size);
	else if (!strcmp(argv[2], "segment"))
		forge_segment(file, strtoul(argv[3], NULL, 0), size);
	else
		forge_count(file, size);
	return EXIT_SUCCESS;
}
