#include "bench/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>

/* On any other machine, each call counts as foreign. */
#ifdef __aarch64__
#define NATIVE_ARCH AUDIT_ARCH_AARCH64
#else
#define NATIVE_ARCH AUDIT_ARCH_X86_64
#endif

#define WRITING_FLAGS (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)

enum act {
	ACT_OPEN,	   /* the flags follow the path */
	ACT_OPEN_INDIRECT, /* a pointer to them does */
	ACT_REMOVE,
	ACT_CHANGE,
	ACT_SOCKET,
	ACT_ADDRESS,
	ACT_OTHER,
};

static const struct call {
	int number;
	enum act act;
	int argument;	  /* which one is the path, address or family */
	const char *text; /* of ACT_OTHER */
} calls[] = {
#ifdef SYS_open
	{ SYS_open, ACT_OPEN, 0 },
	{ SYS_creat, ACT_CHANGE, 0 },
	{ SYS_unlink, ACT_REMOVE, 0 },
	{ SYS_rmdir, ACT_CHANGE, 0 },
	{ SYS_mkdir, ACT_CHANGE, 0 },
	{ SYS_mknod, ACT_CHANGE, 0 },
	{ SYS_chmod, ACT_CHANGE, 0 },
	{ SYS_rename, ACT_CHANGE, 1 },
	{ SYS_link, ACT_CHANGE, 1 },
	{ SYS_symlink, ACT_CHANGE, 1 },
#endif
	{ SYS_openat, ACT_OPEN, 1 },
	{ SYS_openat2, ACT_OPEN_INDIRECT, 1 },
	{ SYS_unlinkat, ACT_REMOVE, 1 },
	{ SYS_truncate, ACT_CHANGE, 0 },
	{ SYS_mkdirat, ACT_CHANGE, 1 },
	{ SYS_mknodat, ACT_CHANGE, 1 },
	{ SYS_fchmodat, ACT_CHANGE, 1 },
	{ SYS_renameat, ACT_CHANGE, 3 },
	{ SYS_renameat2, ACT_CHANGE, 3 },
	{ SYS_linkat, ACT_CHANGE, 3 },
	{ SYS_symlinkat, ACT_CHANGE, 2 },
	{ SYS_socket, ACT_SOCKET, 0 },
	{ SYS_bind, ACT_ADDRESS, 1 },
	{ SYS_connect, ACT_ADDRESS, 1 },
	{ SYS_flock, ACT_OTHER, .text = "takes a lock" },
	{ SYS_semget, ACT_OTHER, .text = "uses a semaphore" },
	{ SYS_shmget, ACT_OTHER, .text = "uses shared memory" },
	{ SYS_msgget, ACT_OTHER, .text = "uses a message queue" },
	{ SYS_setsid, ACT_OTHER, .text = "starts a session of its own" },
	{ SYS_io_uring_setup, ACT_OTHER, .text = "uses io_uring, which may write to files unseen" },
};

#define find(watch, ...) g_snprintf((watch)->finding, WATCH_FINDING_SIZE, __VA_ARGS__)

#define LOAD(offset) ((struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset))
#define SKIP(test, value, if_so, if_not) \
	((struct sock_filter)BPF_JUMP(BPF_JMP | (test) | BPF_K, value, if_so, if_not))
#define HOLD_UP ((struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF))
#define LET_PASS ((struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW))

/* A descriptor, or -1. */
static int install_filter(void)
{
	struct sock_filter code[5 * G_N_ELEMENTS(calls) + 5], *next = code;

	*next++ = LOAD(offsetof(struct seccomp_data, arch));
	*next++ = SKIP(BPF_JEQ, NATIVE_ARCH, 1, 0);
	*next++ = HOLD_UP;
	*next++ = LOAD(offsetof(struct seccomp_data, nr));
	for (const struct call *call = calls; call < calls + G_N_ELEMENTS(calls); call++) {
		*next++ = SKIP(BPF_JEQ, call->number, 0, call->act == ACT_OPEN ? 4 : 1);
		if (call->act == ACT_OPEN) {
			*next++ = LOAD(offsetof(struct seccomp_data, args) +
				       sizeof(uint64_t) * (call->argument + 1));
			*next++ = SKIP(BPF_JSET, WRITING_FLAGS, 1, 0);
			*next++ = LET_PASS;
		}
		*next++ = HOLD_UP;
	}
	*next++ = LET_PASS;
	/* The second flag keeps most signals from interrupting a call that is held up. */
	return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
			    SECCOMP_FILTER_FLAG_NEW_LISTENER |
				    SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
			    &(struct sock_fprog){ next - code, code });
}

void watch_start(struct watch *watch)
{
	watch->fd = install_filter();
	if (watch->fd < 0 && errno == EACCES && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		watch->fd = install_filter();
	if (watch->fd < 0)
		find(watch, "cannot be checked for writing to files (seccomp: %s)",
		     strerror(errno));
}

/* It may get only the first bytes, where a mapping ends. */
static bool read_argument(const struct seccomp_notif *held, int argument, void *bytes, size_t size)
{
	struct iovec ours = { bytes, size };
	struct iovec theirs = { (void *)(uintptr_t)held->data.args[argument], size };

	return process_vm_readv((pid_t)held->pid, &ours, 1, &theirs, 1, 0) > 0;
}

static bool is_shared(const char *path)
{
	static const char *const harmless[] = {
		"/dev/null", "/dev/zero",   "/dev/stdout",    "/dev/stderr",
		"/dev/fd/",  "/proc/self/", "/var/run/nscd/", "/run/systemd/userdb/",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(harmless); i++) {
		if (g_str_has_prefix(path, harmless[i]))
			return false;
	}
	/* Bash tries it at each start, but the command has no terminal. */
	return strcmp(path, "/dev/tty") != 0;
}

/* "" finds a free slot. */
static char *find_temporary(struct watch *watch, const char *path)
{
	for (size_t i = 0; i < WATCH_MOST_TEMPORARIES; i++) {
		if (!strcmp(watch->temporaries[i], path))
			return watch->temporaries[i];
	}
	return NULL;
}

static void look_at_open(struct watch *watch, const char *path, uint64_t flags)
{
	bool is_new = (flags & O_CREAT) && (flags & O_EXCL) && path[0] == '/' && access(path, F_OK);
	char *slot = is_new ? find_temporary(watch, "") : NULL;

	if (slot)
		g_strlcpy(slot, path, WATCH_PATH_SIZE);
	else if ((flags & WRITING_FLAGS) && (flags & O_TMPFILE) != O_TMPFILE)
		find(watch, "writes to %s", path);
}

static void look_at_file(struct watch *watch, const struct call *call,
			 const struct seccomp_notif *held)
{
	char path[WATCH_PATH_SIZE] = "";
	uint64_t flags = held->data.args[call->argument + 1];

	if (!read_argument(held, call->argument, path, sizeof(path) - 1) ||
	    (call->act == ACT_OPEN_INDIRECT &&
	     !read_argument(held, call->argument + 1, &flags, sizeof(flags)))) {
		find(watch, "may write to a file");
		return;
	}

	char *temporary = find_temporary(watch, path);

	if (temporary && call->act == ACT_REMOVE)
		*temporary = '\0';
	if (temporary || !is_shared(path))
		return;
	if (call->act == ACT_OPEN || call->act == ACT_OPEN_INDIRECT)
		look_at_open(watch, path, flags);
	else
		find(watch, "%s %s", call->act == ACT_REMOVE ? "removes" : "changes", path);
}

static void look_at_address(struct watch *watch, const struct call *call,
			    const struct seccomp_notif *held)
{
	struct sockaddr_un address = { 0 };

	if (!read_argument(held, call->argument, &address, sizeof(address) - 1) ||
	    (address.sun_family == AF_UNIX && is_shared(address.sun_path)))
		find(watch, "uses a socket");
}

static void look_at(struct watch *watch, const struct call *call, const struct seccomp_notif *held)
{
	int family = (int)held->data.args[call->argument];

	switch (call->act) {
	case ACT_SOCKET:
		if (family != AF_UNIX && family != AF_NETLINK)
			find(watch, "uses the network");
		break;
	case ACT_ADDRESS:
		look_at_address(watch, call, held);
		break;
	case ACT_OTHER:
		find(watch, "%s", call->text);
		break;
	default:
		look_at_file(watch, call, held);
	}
}

void watch_serve(struct watch *watch)
{
	struct seccomp_notif held = { 0 };

	if (ioctl(watch->fd, SECCOMP_IOCTL_NOTIF_RECV, &held))
		return;
	if (!*watch->finding && held.data.arch != NATIVE_ARCH)
		find(watch, "runs a program for another machine, which may write to files unseen");
	for (size_t i = 0; !*watch->finding && i < G_N_ELEMENTS(calls); i++) {
		if (calls[i].number == held.data.nr)
			look_at(watch, &calls[i], &held);
	}

	struct seccomp_notif_resp answer = { held.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE };

	ioctl(watch->fd, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

void watch_finish(struct watch *watch)
{
	for (size_t i = 0; !*watch->finding && i < WATCH_MOST_TEMPORARIES; i++) {
		if (*watch->temporaries[i])
			find(watch, "creates %s", watch->temporaries[i]);
	}
}

/* A signal can interrupt a call that is held up, and sudo cannot gain privilege under a filter. */
bool watch_may_have_caused(const char *messages)
{
	return strcasestr(messages, "interrupted system call") ||
	       strstr(messages, "no new privileges");
}
