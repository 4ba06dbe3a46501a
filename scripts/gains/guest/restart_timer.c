// Runs in the guest. QEMU 7.2 does not rearm a RISC-V timer when it loads a saved state, and Linux
// sets the timer again only for an earlier deadline. One in the past is earlier than any.

#include <time.h>

int main(void)
{
	const struct timespec past = { .tv_nsec = 1 };

	return clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &past, NULL);
}
