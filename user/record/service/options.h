/* What the user, and the service manager, asked of a long-running recorder. */
#pragma once

#include <netinet/in.h>

#include "binary/debug_search.h"
#include "export/options.h"
#include "record/service/notifier.h"

union socket_address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

struct service_options {
	uint64_t interval_ns;
	uint64_t keep_ns;	     /* 0 is for ever */
	uint64_t max_bytes;	     /* 0 is no limit */
	bool size_is_chosen;	     /* if neither it nor --keep is, see default_limit.h */
	union socket_address listen; /* AF_UNSPEC is off */
	struct notifier notifier;
	GTree *labels;
	struct export_options export;
	struct debug_search debug;
	bool gives_no_advice; /* on rebuilding, which `optimize` goes on to do */
};
