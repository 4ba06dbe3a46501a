/*
 * Usage: device_reader DEVICE OFFSET READS
 *
 * Maps ordinary memory and DEVICE at one address, in turns, and runs a loop that seems always about
 * to read there, but never does. A hardware watchpoint counts who else does. A pass goes on until
 * ordinary memory has had READS and a SIGUSR1 has come. After three passes, it prints the reads of
 * ordinary memory, then those of the device.
 *
 * The loop's guard is a byte that it stores through one mapping and loads through a second. The CPU
 * sees the store, while a walk keeps it in its private buffer, and so goes the other way.
 */
#include <fcntl.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PAGE 4096

static volatile char *written, *read_back;
static int watchpoint, laps;
static volatile sig_atomic_t signals;

static void count_signal(int number)
{
	signals++;
}

static void check(int succeeded, const char *what)
{
	if (!succeeded) {
		perror(what);
		exit(1);
	}
}

static void *map(void *address, int flags, int fd, off_t offset)
{
	void *page = mmap(address, PAGE, PROT_READ | PROT_WRITE, flags | MAP_POPULATE, fd, offset);

	check(page != MAP_FAILED, "mmap");
	return page;
}

static void watch(const void *address)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_BREAKPOINT,
		.bp_type = HW_BREAKPOINT_RW,
		.bp_addr = (unsigned long)address,
		.bp_len = HW_BREAKPOINT_LEN_4,
	};

	watchpoint = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	check(watchpoint >= 0, "perf_event_open");
}

static unsigned long reads_so_far(void)
{
	unsigned long count;

	check(read(watchpoint, &count, sizeof(count)) == sizeof(count), "read");
	return count;
}

/* Returns how often `target` was read meanwhile. */
static unsigned long tempt(const volatile int *target)
{
	unsigned long before = reads_so_far();
	/* Turns of one length can fall in step with the timer, so that ticks hit every other one.
	 */
	int rounds = (int)(random() % 2000000);

	for (int i = 0; i < rounds; i++) {
		*written = (char)i;
		if (*read_back != (char)i)
			(void)*target;
		/* A walk without the mmap lock ends here, which shows that there are such walks. */
		if (i % 4 == 0)
			__atomic_add_fetch(&laps, 1, __ATOMIC_SEQ_CST);
	}
	return reads_so_far() - before;
}

static void *idle(void *unused)
{
	pause();
	return NULL;
}

/* Holds the mmap lock for writing most of the time. */
static void *contend(void *unused)
{
	const size_t size = 16 << 20;
	void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	for (int turn = 0;; turn ^= 1)
		check(!mprotect(pages, size, turn ? PROT_READ : PROT_NONE), "mprotect");
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc != 4) {
		fputs("usage: device_reader DEVICE OFFSET READS\n", stderr);
		return 2;
	}

	int device = open(argv[1], O_RDWR | O_SYNC);
	int guard = memfd_create("guard", 0);
	void *page = map(NULL, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	unsigned long ordinary_reads = 0, device_reads = 0;
	pthread_t thread;

	signal(SIGUSR1, count_signal);
	check(device >= 0, argv[1]);
	check(!ftruncate(guard, PAGE), "memfd");
	written = map(NULL, MAP_SHARED, guard, 0);
	read_back = map(NULL, MAP_SHARED, guard, 0);
	watch(page);

	/* First alone, then with a thread that leaves walks the mmap lock, then with one that does
	 * not. */
	for (int pass = 1; pass <= 3; pass++) {
		unsigned long enough = ordinary_reads + strtoul(argv[3], NULL, 0);

		while (ordinary_reads < enough || signals < pass) {
			ordinary_reads +=
				tempt(map(page, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
			device_reads += tempt(map(page, MAP_FIXED | MAP_SHARED, device,
						  strtol(argv[2], NULL, 0)));
		}
		pthread_create(&thread, NULL, pass == 1 ? idle : contend, NULL);
	}
	printf("%lu %lu\n", ordinary_reads, device_reads);
	return 0;
}
