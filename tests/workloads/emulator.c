/*
 * Like an emulator: many pages of generated code, each of which calls helper(). That goes a short
 * way or a long one, equally often. It never ends.
 */
#include <string.h>
#include <sys/mman.h>

#define PAGES 4096L
#define PAGE_BYTES 4096L

static volatile unsigned int turn, sink;

__attribute__((noinline)) static void short_way(void)
{
	sink++;
}

__attribute__((noinline)) static void long_way(void)
{
	for (int i = 0; i < 50; i++)
		sink += i;
}

__attribute__((noinline)) static void helper(void)
{
	for (int i = 0; i < 4; i++)
		sink++;
	if (turn++ & 1)
		short_way();
	else
		long_way();
}

int main(void)
{
	enum {
		CALLEE_OFFSET = 3,
		NUMBER_OFFSET = 14
	};
	unsigned char page_code[] = {
		0x50,				    /* push %rax */
		0x48, 0xb8, 0, 0, 0, 0, 0, 0, 0, 0, /* movabs $callee, %rax */
		0xff, 0xd0,			    /* call *%rax */
		0xb8, 0,    0, 0, 0,		    /* mov $number, %eax: no two pages are alike */
		0x58,				    /* pop %rax */
		0xc3,				    /* ret */
	};
	void (*callee)(void) = helper;
	unsigned char *code = mmap(NULL, PAGES * PAGE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (code == MAP_FAILED)
		return 1;
	memcpy(page_code + CALLEE_OFFSET, &callee, sizeof(callee));
	for (int page = 0; page < PAGES; page++) {
		memcpy(page_code + NUMBER_OFFSET, &page, sizeof(page));
		memcpy(code + page * PAGE_BYTES, page_code, sizeof(page_code));
	}
	for (unsigned int page = 0;; page++)
		((void (*)(void))(code + page % PAGES * PAGE_BYTES))();
}
