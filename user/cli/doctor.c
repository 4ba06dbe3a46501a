#include "base/log.h"
#include "cli/commands.h"

int command_doctor(int argc, char **argv)
{
	return log_error(EXIT_USAGE, "this build has no %s command.", argv[0]);
}
