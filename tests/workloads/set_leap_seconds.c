/* Usage: set_leap_seconds SECONDS. Sets how far TAI is ahead of the time of day. For guests only.
 */
#include <stdlib.h>
#include <sys/timex.h>

int main(int argc, char **argv)
{
	return argc != 2 || adjtimex(&(struct timex){ .modes = ADJ_TAI,
						      .constant = strtol(argv[1], NULL, 10) }) < 0;
}
