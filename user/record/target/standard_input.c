#include "record/target/standard_input.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"

static bool has_data(void)
{
	int bytes = 0;

	return !ioctl(STDIN_FILENO, FIONREAD, &bytes) && bytes > 0;
}

struct standard_input standard_input_note(void)
{
	struct stat status = { 0 };

	fstat(STDIN_FILENO, &status);
	return (struct standard_input){
		.first_offset = S_ISREG(status.st_mode) ? lseek(STDIN_FILENO, 0, SEEK_CUR) : -1,
		.is_pipe = S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode),
		.had_data = has_data(),
	};
}

bool standard_input_renew(struct standard_input *input)
{
	struct pollfd hangup = { STDIN_FILENO, POLLRDHUP };

	/* The command's descriptor and ours share one offset. */
	if (input->first_offset >= 0)
		lseek(STDIN_FILENO, input->first_offset, SEEK_SET);
	if (!input->is_pipe || poll(&hangup, 1, 0) <= 0 || has_data())
		return true;
	if (input->had_data)
		return false;
	/* Either its writer was slow to start, or it never had anything to give. */
	log_warning_once(
		&input->has_warned,
		"standard input is a pipe that has ended, so further runs read nothing. If "
		"the command needs input, give it a file, as in < FILE.");
	return true;
}
