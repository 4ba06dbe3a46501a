/* Telling a service manager how we are, as sd_notify(3) describes. Without one, nothing is sent. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <sys/un.h>

struct notifier {
	char socket[sizeof(struct sockaddr_un)]; /* empty without a manager */
	uint64_t watchdog_ns;			 /* 0 without a watchdog */
	uint64_t fed_ns;
};

/* Takes the manager's variables out of the environment, so that no child inherits them. */
void notifier_init(struct notifier *notifier);

/* Lines of KEY=VALUE. */
void notifier_send(const struct notifier *notifier, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Call often: it sends only when a quarter of the watchdog's time has passed. */
void notifier_feed_watchdog(struct notifier *notifier);
