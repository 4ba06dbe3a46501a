#include "cli/library_call.h"

#include <errno.h>
#include <stdlib.h>

#include "base/log.h"
#include "cli/commands.h"

_Static_assert(SPGO_FAILED == EXIT_FAILURE && SPGO_INVALID == EXIT_USAGE, "exit statuses");

struct forwarder {
	struct spgo *spgo;
	const struct cli_option *options;
	const char **output;
};

static void print_message(enum spgo_level level, const char *message, void *context)
{
	log_print((enum log_level)level, message);
}

struct spgo *library_create(void)
{
	struct spgo *spgo = spgo_create();

	spgo_listen(spgo, print_message, NULL);
	return spgo;
}

const char *option_name(const struct cli_option *options, int id)
{
	while (options->name && options->id != id)
		options++;
	return options->name;
}

static int forward_option(void *context, int id, char *value)
{
	const struct forwarder *forwarder = context;

	if (id == 'o') {
		*forwarder->output = value;
		return 0;
	}
	return spgo_set(forwarder->spgo, option_name(forwarder->options, id), value) ? -EINVAL : 0;
}

static int forward_input(void *spgo, char *operand)
{
	return spgo_add_input(spgo, operand) ? -EINVAL : 0;
}

int library_run(const struct command_line *line, int argc, char **argv,
		enum spgo_status (*finish)(struct spgo *spgo, const char *output))
{
	struct spgo *spgo = library_create();
	const char *output = NULL;
	size_t count = 0;

	while (line->groups[count].options)
		count++;

	g_autofree struct forwarder *forwarders = g_new(struct forwarder, count);
	g_autofree struct option_group *groups = g_new0(struct option_group, count + 1);
	struct command_line forwarding = *line;

	for (size_t i = 0; i < count; i++) {
		forwarders[i] = (struct forwarder){ spgo, line->groups[i].options, &output };
		groups[i] = line->groups[i];
		groups[i].take = forward_option;
		groups[i].context = &forwarders[i];
	}
	forwarding.groups = groups;
	forwarding.take_operand = forward_input;
	forwarding.context = spgo;

	int outcome = options_parse(&forwarding, argc, argv);
	int status = outcome ? options_exit_status(outcome) : (int)finish(spgo, output);

	spgo_destroy(spgo);
	return status;
}
