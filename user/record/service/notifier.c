#include "record/service/notifier.h"

#include <stdlib.h>
#include <systemd/sd-daemon.h>

#include "base/clock.h"
#include "base/text.h"

#define SOCKET_VARIABLE "NOTIFY_SOCKET"

void notifier_init(struct notifier *notifier)
{
	uint64_t watchdog_us = 0;

	*notifier = (struct notifier){ 0 };
	if (sd_watchdog_enabled(true, &watchdog_us) > 0)
		notifier->watchdog_ns = watchdog_us * NS_PER_US;
	g_strlcpy(notifier->socket, getenv(SOCKET_VARIABLE) ?: "", sizeof(notifier->socket));
	unsetenv(SOCKET_VARIABLE);
}

void notifier_send(const struct notifier *notifier, const char *format, ...)
{
	if (!*notifier->socket)
		return;

	g_autofree char *state = FORMAT_ARGUMENTS(format);

	/* sd_notify() takes the address only from there, and removes it again. */
	setenv(SOCKET_VARIABLE, notifier->socket, true);
	sd_notify(true, state);
}

void notifier_feed_watchdog(struct notifier *notifier)
{
	uint64_t now_ns = monotonic_ns();

	if (!notifier->watchdog_ns ||
	    (notifier->fed_ns && now_ns - notifier->fed_ns < notifier->watchdog_ns / 4))
		return;
	notifier->fed_ns = now_ns;
	notifier_send(notifier, "WATCHDOG=1");
}
