/*
 * Usage: damage_file FILE OFFSET SIZE SEED
 *
 * Overwrites a few bytes of FILE, chosen by SEED, among the SIZE bytes at OFFSET.
 */
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/cleanup.h"

int main(int argc, char **argv)
{
	if (argc != 5)
		errx(2, "usage: damage_file FILE OFFSET SIZE SEED");

	off_t offset = strtol(argv[2], NULL, 0);
	int32_t size = (int32_t)strtol(argv[3], NULL, 0);
	g_autoptr(GRand) random = g_rand_new_with_seed(strtoul(argv[4], NULL, 0));
	auto_fd int fd = open(argv[1], O_WRONLY | O_CLOEXEC);

	if (fd < 0)
		err(1, "%s", argv[1]);
	for (int left = g_rand_int_range(random, 1, 9); left; left--) {
		uint8_t byte = g_rand_int(random);

		if (pwrite(fd, &byte, 1, offset + g_rand_int_range(random, 0, size)) != 1)
			err(1, "%s", argv[1]);
	}
	return 0;
}
