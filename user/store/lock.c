/* A claim is a read lock on one byte of the directory, at the hash of the name: see fcntl(2). */
#include "store/lock.h"

#include <fcntl.h>
#include <string.h>
#include <xxhash.h>

static struct flock byte_for(const char *name, short type)
{
	return (struct flock){
		.l_type = type,
		.l_whence = SEEK_SET,
		.l_start = (off_t)(XXH3_64bits(name, strlen(name)) >> 2),
		.l_len = 1,
	};
}

int lock_open(const struct store *store)
{
	return open(store->root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

void lock_claim(int fd, const char *name)
{
	struct flock lock = byte_for(name, F_RDLCK);

	fcntl(fd, F_OFD_SETLK, &lock);
}

void lock_release(int fd, const char *name)
{
	struct flock lock = byte_for(name, F_UNLCK);

	fcntl(fd, F_OFD_SETLK, &lock);
}

bool lock_is_claimed(int fd, const char *name)
{
	struct flock lock = byte_for(name, F_WRLCK);

	return fcntl(fd, F_OFD_GETLK, &lock) < 0 || lock.l_type != F_UNLCK;
}
