/*
 * Usage: churn SECONDS
 *
 * Threads that keep changing the address space under a walk: they map, protect and unmap data and
 * generated code, start and end, fork and exec. Prints the rounds that it completed.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PAGE getpagesize()
#define PAGES 8
#define ADDITIONS 800

static atomic_ulong rounds;
static time_t deadline;

static unsigned int digest(const volatile unsigned char *bytes, size_t size)
{
	unsigned int sum = 0;

	for (size_t i = 0; i < size; i++)
		sum = sum & 1 ? sum * 3 + bytes[i] : sum / 2 + 7;
	return sum;
}

static unsigned char *map_pages(int protection)
{
	unsigned char *pages =
		mmap(NULL, PAGES * PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		abort();
	return pages;
}

static void remap_data(void)
{
	unsigned char *pages = map_pages(PROT_READ | PROT_WRITE);

	memset(pages, 1, PAGES * PAGE / 2);
	for (int page = 0; page < PAGES; page += 2)
		mprotect(pages + page * PAGE, PAGE, PROT_READ);
	digest(pages, PAGES * PAGE);
	munmap(pages, PAGES * PAGE);
}

/* Writes a function that makes ADDITIONS additions, as many times as its argument says. */
#ifdef __aarch64__
static void write_loop(unsigned char *code)
{
	uint32_t *words = (uint32_t *)code;

	for (int i = 0; i < ADDITIONS; i++)
		*words++ = 0x11000021 | random() % 4096 << 10; /* add w1, w1, #constant */
	*words++ = 0x71000400;				       /* subs w0, w0, #1 */
	*words++ = 0x54000001 | (0x7ffff - ADDITIONS) << 5;    /* b.ne start */
	*words++ = 0xd65f03c0;				       /* ret */
	__builtin___clear_cache((char *)code, (char *)words);
}
#else
static void write_loop(unsigned char *code)
{
	static const unsigned char loop_end[] = { 0xff, 0xcf, /* dec %edi */
						  0x0f, 0x85, 0x58,
						  0xf0, 0xff, 0xff, /* jnz start */
						  0xc3 };
	enum {
		ADDITION_BYTES = 5
	};

	for (int i = 0; i < ADDITIONS; i++) {
		code[i * ADDITION_BYTES] = 0x05; /* add $constant, %eax */
		memcpy(&code[i * ADDITION_BYTES + 1], &(long){ random() }, 4);
	}
	memcpy(&code[ADDITIONS * ADDITION_BYTES], loop_end, sizeof(loop_end));
}
#endif

/* Each page has other code than the last one at its address. */
static void generate_code(void)
{
	unsigned char *code = map_pages(PROT_READ | PROT_WRITE | PROT_EXEC);

	write_loop(code);
	((void (*)(int))code)(20000);
	munmap(code, PAGES * PAGE);
}

static void *remap_once(void *unused)
{
	remap_data();
	return NULL;
}

static void start_thread(void)
{
	pthread_t thread;

	if (!pthread_create(&thread, NULL, remap_once, NULL))
		pthread_join(thread, NULL);
}

static void start_process(void)
{
	pid_t child = fork();

	if (!child) {
		execl("/proc/self/exe", "churn", "0", NULL);
		_exit(127);
	}
	waitpid(child, NULL, 0);
}

static void *repeat(void *action)
{
	do {
		((void (*)(void))action)();
		rounds++;
	} while (time(NULL) < deadline);
	return NULL;
}

int main(int argc, char **argv)
{
	static void (*const actions[])(void) = { remap_data, generate_code, start_thread,
						 start_process };
	long seconds = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
	pthread_t thread;

	/* A child exits with its threads still at work. */
	deadline = time(NULL) + (seconds ?: 60);
	for (size_t i = 0; i < (seconds ? 4 : 1); i++)
		pthread_create(&thread, NULL, repeat, actions[i]);
	if (!seconds) {
		remap_data();
		_exit(0);
	}
	repeat(remap_data);
	pthread_join(thread, NULL);
	printf("%lu\n", rounds);
	return 0;
}
