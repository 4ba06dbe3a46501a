#include "cli/service_options.h"

#include "base/clock.h"
#include "cli/values.h"

#define DEFAULT_INTERVAL_NS (60 * NS_PER_SECOND)

enum {
	OPTION_INTERVAL = OPTION_LONG_ONLY,
};

static int take_option(void *context, int id, char *value)
{
	struct service_options *options = context;

	return parse_duration_ns("--interval", value, &options->interval_ns);
}

struct option_group service_option_group(struct service_options *options)
{
	static const struct cli_option table[] = {
		{ "interval", OPTION_INTERVAL, "T",
		  "save counts and refresh profiles this often (60s)" },
		{ 0 },
	};

	options->interval_ns = DEFAULT_INTERVAL_NS;
	return (struct option_group){ "As a service", table, take_option, options };
}
