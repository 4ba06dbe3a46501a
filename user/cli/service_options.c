#include "cli/service_options.h"

#include <math.h>
#include <netdb.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/quantity.h"

#define DEFAULT_INTERVAL_NS (60 * NS_PER_SECOND)
#define SMALLEST_SIZE 1000
#define LARGEST_SIZE 0x1p60

enum {
	OPTION_INTERVAL = OPTION_LONG_ONLY,
	OPTION_KEEP,
	OPTION_MAX_SIZE,
	OPTION_LISTEN,
};

/* The groups of `pattern` in `text`, from 1 on, or NULL. */
static GStrv match_groups(const char *pattern, const char *text)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch_all(match) : NULL;
}

/* As in du and dd, G and GiB are powers of 1024, and GB of 1000. */
static double read_size(const char *text)
{
	static const char prefixes[] = "kmgt";
	g_auto(GStrv) groups =
		match_groups("^\\s*(\\d+\\.?\\d*|\\.\\d+)\\s*(?|([kmgt])(i?b?)|()(b))\\s*$", text);

	if (!groups)
		return NAN;

	char prefix = g_ascii_tolower(*groups[2]);
	double exponent = prefix ? (double)(strchr(prefixes, prefix) - prefixes + 1) : 0;

	return g_ascii_strtod(groups[1], NULL) *
	       pow(g_ascii_tolower(*groups[3]) == 'b' ? 1000 : 1024, exponent);
}

static int parse_size(const char *option, const char *text, uint64_t *bytes)
{
	double size = read_size(text);

	if (!(size >= SMALLEST_SIZE && size <= LARGEST_SIZE))
		return log_error(
			-EINVAL,
			"%s '%s' is not a size of 1K or more, or lacks a unit. Give a unit: "
			"500M, 1.5G, 2GiB, 10GB.",
			option, text);
	*bytes = (uint64_t)llround(size);
	return 0;
}

static int resolve(const char *host, const char *port, union socket_address *address)
{
	struct addrinfo *found;
	int error =
		getaddrinfo(host, port, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &found);

	if (error)
		return log_error(-EINVAL,
				 "--listen: cannot find the host '%s': %s. Give an address of this "
				 "machine, or only a port.",
				 host, gai_strerror(error));

	/* Of a name with both kinds, such as localhost, every client tries the IPv4 address. */
	const struct addrinfo *chosen = found;

	while (chosen->ai_family != AF_INET && chosen->ai_next)
		chosen = chosen->ai_next;
	memcpy(address, chosen->ai_addr, MIN(chosen->ai_addrlen, sizeof(*address)));
	freeaddrinfo(found);
	return 0;
}

static int parse_address(const char *text, union socket_address *address)
{
	g_auto(GStrv) groups = match_groups("^\\s*(?:http://)?(?|\\[([^]]+)\\](:)|([^]:/"
					    "[]*)(:)|()())(\\d+)(?:/|/metrics)?\\s*$",
					    text);

	if (!groups || !g_ascii_string_to_unsigned(groups[3], 10, 0, UINT16_MAX, NULL, NULL))
		return log_error(
			-EINVAL,
			"--listen '%s' is not an address with a port up to 65535. Use 9464 "
			"for loopback, :9464 for every interface, HOST:9464 or [::1]:9464.",
			text);

	const char *unnamed = *groups[2] ? "::" : "127.0.0.1";
	/* To getaddrinfo(), * would mean loopback. */
	bool is_named = *groups[1] && strcmp(groups[1], "*") != 0;

	return resolve(is_named ? groups[1] : unnamed, groups[3], address);
}

static int take_option(void *context, int id, char *value)
{
	struct service_options *options = context;

	switch (id) {
	case OPTION_KEEP:
		return parse_age_ns("--keep", value, &options->keep_ns);
	case OPTION_MAX_SIZE:
		return parse_size("--max-size", value, &options->max_bytes);
	case OPTION_LISTEN:
		return parse_address(value, &options->listen);
	default:
		return parse_duration_ns("--interval", value, &options->interval_ns);
	}
}

struct option_group service_option_group(struct service_options *options)
{
	static const struct cli_option table[] = {
		{ "interval", OPTION_INTERVAL, "T",
		  "save counts and refresh profiles this often (60s)" },
		{ "keep", OPTION_KEEP, "T", "remove counts older than T, such as 30d (never)" },
		{ "max-size", OPTION_MAX_SIZE, "SIZE",
		  "remove the oldest to keep DIR below SIZE, such as 2G (no limit)" },
		{ "listen", OPTION_LISTEN, "ADDRESS",
		  "serve /metrics and /healthz on [HOST:]PORT; a bare port is loopback" },
		{ 0 },
	};

	*options = (struct service_options){ .interval_ns = DEFAULT_INTERVAL_NS };
	notifier_init(&options->notifier);
	return (struct option_group){ "As a service", table, take_option, options };
}
