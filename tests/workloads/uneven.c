/*
 * A server in small: each request ends in a system call, after which many ticks land. So look-ahead
 * sees `accept_request` far more often than `send_reply`, though both run once for each request.
 */
#include <sys/syscall.h>
#include <unistd.h>

#define OUT_OF_LINE __attribute__((noinline))
#define TEN_TIMES(statement)                                                                    \
	statement, statement, statement, statement, statement, statement, statement, statement, \
		statement, statement

static volatile unsigned long sink;

static OUT_OF_LINE void step(void)
{
	sink += 1;
}

static OUT_OF_LINE void accept_request(void)
{
	sink += 2;
}

/* Longer than a walk of 32 branches. */
static OUT_OF_LINE void work(void)
{
	TEN_TIMES((step(), step(), step()));
	sink += 3;
}

static OUT_OF_LINE void send_reply(void)
{
	sink += 4;
}

int main(void)
{
	for (;;) {
		accept_request();
		work();
		send_reply();
		syscall(SYS_getppid);
	}
}
