/* A read-only HTTP server inside the caller's poll loop. No client can make that loop wait. */
#pragma once

#include "record/service/options.h"

struct http_page {
	const char *path;
	const char *content_type;
	/* Fills in the body, and says whether all is well. If not, the status is 503. */
	gboolean (*write)(void *context, GString *body);
};

struct http_server;

/* `pages` ends with one that has no path, and must outlive the server. */
bool http_server_create(const union socket_address *address, const struct http_page *pages,
			void *context, struct http_server **server, GError **error);
void http_server_destroy(struct http_server *server);

/* HOST:PORT, with the port that was picked for 0. */
const char *http_server_address(const struct http_server *server);

/* To poll for input. It changes with each call below. */
int http_server_fd(const struct http_server *server);

/* When that descriptor is readable. */
void http_server_step(struct http_server *server);

/* About once a second. */
void http_server_tick(struct http_server *server);
