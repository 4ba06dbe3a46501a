/* The options of `record` that matter to a service. */
#include "cli/record_options.h"

#include <math.h>
#include <netdb.h>
#include <string.h>

#include "base/quantity.h"

#define SMALLEST_SIZE 1000
#define LARGEST_SIZE 0x1p60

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

static bool parse_size(const char *option, const char *text, void *field, GError **error)
{
	struct service_options *options = field;
	bool is_none = !g_ascii_strcasecmp(text, "none");
	double size = is_none ? 0 : read_size(text);

	if (!is_none && !(size >= SMALLEST_SIZE && size <= LARGEST_SIZE))
		return fail_with(error,
				 "%s '%s' is not a size of 1K or more, or lacks a unit. Give a "
				 "unit: 500M, 1.5G, 2GiB, 10GB. For no limit, give none.",
				 option, text);
	options->max_bytes = (uint64_t)llround(size);
	options->size_is_chosen = true;
	return true;
}

static bool resolve(const char *host, const char *port, union socket_address *address,
		    GError **error)
{
	struct addrinfo *found;
	int result =
		getaddrinfo(host, port, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &found);

	if (result)
		return fail_with(error,
				 "--listen: cannot find the host '%s': %s. Give an address of this "
				 "machine, or only a port.",
				 host, gai_strerror(result));

	/* Of a name with both kinds, such as localhost, every client tries the IPv4 address. */
	const struct addrinfo *chosen = found;

	while (chosen->ai_family != AF_INET && chosen->ai_next)
		chosen = chosen->ai_next;
	memcpy(address, chosen->ai_addr, MIN(chosen->ai_addrlen, sizeof(*address)));
	freeaddrinfo(found);
	return true;
}

static bool parse_address(const char *option, const char *text, void *address, GError **error)
{
	g_auto(GStrv) groups = match_groups("^\\s*(?:http://)?(?|\\[([^]]+)\\](:)|([^]:/"
					    "[]*)(:)|()())(\\d+)(?:/|/metrics)?\\s*$",
					    text);

	if (!groups || !g_ascii_string_to_unsigned(groups[3], 10, 0, UINT16_MAX, NULL, NULL))
		return fail_with(
			error,
			"--listen '%s' is not an address with a port up to 65535. Use 9464 for "
			"loopback, :9464 for every interface, HOST:9464 or [::1]:9464.",
			text);

	const char *unnamed = *groups[2] ? "::" : "127.0.0.1";
	/* To getaddrinfo(), * would mean loopback. */
	bool is_named = *groups[1] && strcmp(groups[1], "*") != 0;

	return resolve(is_named ? groups[1] : unnamed, groups[3], address, error);
}

#define FIELD(member) offsetof(struct service_options, member)

const struct option_row service_option_rows[] = {
	{ "interval", "T", "save counts and refresh profiles this often (60s)", parse_duration_ns,
	  FIELD(interval_ns) },
	{ "keep", "T", "remove counts older than T, such as 30d (never)", parse_age_ns,
	  FIELD(keep_ns) },
	{ "max-size", "SIZE",
	  "remove the oldest to keep DIR below SIZE, or none (10G without --keep)", parse_size },
	{ "listen", "ADDRESS",
	  "serve /metrics and /healthz on [HOST:]PORT; a bare port is loopback", parse_address,
	  FIELD(listen) },
	{ 0 },
};
