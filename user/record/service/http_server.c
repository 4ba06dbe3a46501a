#include "record/service/http_server.h"

#include <microhttpd.h>
#include <netdb.h>
#include <string.h>
#include <sys/timerfd.h>

#include "base/clock.h"

/* One more ends the oldest, so idle clients cannot lock a health check out. */
#define MOST_CONNECTIONS 32
/* From its start: the library's own time-out begins again with each byte. */
#define CONNECTION_LIFETIME_NS (10 * NS_PER_SECOND)
#define BYTES_PER_CONNECTION (16 << 10)
#define BACKLOG 128

/* A flood of requests gets one part in this many of a core. */
#define REST_PER_WORK 50

#define PLAIN_TEXT "text/plain; charset=utf-8"

struct client {
	GList link;
	int fd;
	uint64_t deadline_ns;
};

struct http_server {
	struct MHD_Daemon *daemon;
	const struct http_page *pages;
	void *context;
	char *address;
	GQueue clients; /* those not yet hung up on, oldest first */
	int timer_fd;
	bool is_resting;
};

static char *describe_address(const union socket_address *address)
{
	char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";

	getnameinfo(&address->any, sizeof(*address), host, sizeof(host), port, sizeof(port),
		    NI_NUMERICHOST | NI_NUMERICSERV);
	return g_strdup_printf(address->any.sa_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host,
			       port);
}

/* Puts the port that was picked into `address`. */
static int open_listener(union socket_address *address)
{
	const int type = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK;
	auto_fd int fd = socket(address->any.sa_family, type, 0);
	socklen_t size = sizeof(*address);

	/* "Every interface" holds on a kernel without IPv6 too. */
	if (fd < 0 && errno == EAFNOSUPPORT && address->any.sa_family == AF_INET6 &&
	    IN6_IS_ADDR_UNSPECIFIED(&address->v6.sin6_addr)) {
		address->v4 = (struct sockaddr_in){ AF_INET, address->v6.sin6_port };
		fd = socket(AF_INET, type, 0);
	}
	if (fd < 0)
		return -errno;
	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ true }, sizeof(int));
	setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){ false }, sizeof(int));
	if (bind(fd, &address->any, size) < 0 || listen(fd, BACKLOG) < 0 ||
	    getsockname(fd, &address->any, &size) < 0)
		return -errno;
	return g_steal_fd(&fd);
}

static bool explain_listen_failure(int result, const char *address, GError **error)
{
	const char *remedy = "Let the sandbox allow network sockets.";

	if (result == -EADDRINUSE)
		remedy = "Give --listen another port, or 0 for any that is free.";
	else if (result == -EADDRNOTAVAIL)
		remedy = "Give --listen an address of this machine, or only a port.";
	else if (result == -EACCES)
		remedy = "Give --listen a port above 1023.";
	return fail_with(error, "cannot listen on %s: %s. %s", address, g_strerror(-result),
			 remedy);
}

/* The library then sees the end of the connection, and closes it. */
static void hang_up_on_oldest(struct http_server *server)
{
	struct client *client = g_queue_pop_head_link(&server->clients)->data;

	shutdown(client->fd, SHUT_RDWR);
	client->fd = -1;
}

static void track_client(void *context, struct MHD_Connection *connection, void **slot,
			 enum MHD_ConnectionNotificationCode event)
{
	struct http_server *server = context;
	struct client *client = *slot;

	if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
		if (client && client->fd >= 0)
			g_queue_unlink(&server->clients, &client->link);
		g_free(client);
		return;
	}
	*slot = client = g_new(struct client, 1);
	*client = (struct client){
		.link.data = client,
		.fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)
			      ->connect_fd,
		.deadline_ns = monotonic_ns() + CONNECTION_LIFETIME_NS,
	};
	g_queue_push_tail_link(&server->clients, &client->link);
	if (server->clients.length > MOST_CONNECTIONS)
		hang_up_on_oldest(server);
}

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned int code,
			       const char *content_type, const GString *body)
{
	struct MHD_Response *response =
		MHD_create_response_from_buffer(body->len, body->str, MHD_RESPMEM_MUST_COPY);

	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, content_type);
	MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
	MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");

	enum MHD_Result result = MHD_queue_response(connection, code, response);

	MHD_destroy_response(response);
	return result;
}

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
			      const char *method, const char *version, const char *upload,
			      size_t *upload_size, /* NOLINT(readability-non-const-parameter) */
			      void **slot)
{
	const struct http_server *server = context;
	const struct http_page *page = server->pages;
	bool reads = !strcmp(method, MHD_HTTP_METHOD_GET) || !strcmp(method, MHD_HTTP_METHOD_HEAD);
	g_autoptr(GString) body = g_string_new(NULL);

	while (page->path && strcmp(page->path, path) != 0)
		page++;
	if (reads && page->path)
		return respond(connection,
			       page->write(server->context, body) ? MHD_HTTP_OK
								  : MHD_HTTP_SERVICE_UNAVAILABLE,
			       page->content_type ?: PLAIN_TEXT, body);
	for (page = server->pages; page->path; page++)
		g_string_append_printf(body, "Try GET %s\n", page->path);
	return respond(connection, reads ? MHD_HTTP_NOT_FOUND : MHD_HTTP_METHOD_NOT_ALLOWED,
		       PLAIN_TEXT, body);
}

bool http_server_create(const union socket_address *address, const struct http_page *pages,
			void *context, struct http_server **result, GError **error)
{
	union socket_address bound = *address;
	auto_fd int fd = open_listener(&bound);
	g_autofree char *name = describe_address(&bound);

	if (fd < 0)
		return explain_listen_failure(fd, name, error);

	struct http_server *server = g_new0(struct http_server, 1);

	server->pages = pages;
	server->context = context;
	server->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	server->daemon = MHD_start_daemon(
		MHD_USE_EPOLL, 0, NULL, NULL, answer, server, MHD_OPTION_LISTEN_SOCKET,
		g_steal_fd(&fd), MHD_OPTION_CONNECTION_LIMIT, 2U * MOST_CONNECTIONS,
		MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)BYTES_PER_CONNECTION,
		MHD_OPTION_NOTIFY_CONNECTION, track_client, server, MHD_OPTION_END);
	if (!server->daemon || server->timer_fd < 0) {
		http_server_destroy(server);
		return fail_with(error, "cannot serve on %s. Check `ulimit -n`.", name);
	}
	server->address = g_steal_pointer(&name);
	*result = server;
	return true;
}

void http_server_destroy(struct http_server *server)
{
	if (!server)
		return;
	if (server->daemon)
		MHD_stop_daemon(server->daemon);
	fd_close(&server->timer_fd);
	g_free(server->address);
	g_free(server);
}

const char *http_server_address(const struct http_server *server)
{
	return server->address;
}

int http_server_fd(const struct http_server *server)
{
	return server->is_resting
		       ? server->timer_fd
		       : MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
}

/* Its events are edge-triggered, so the descriptor does not show what is half done. */
static bool has_work_left(const struct http_server *server)
{
	MHD_UNSIGNED_LONG_LONG timeout_ms;

	return MHD_get_timeout(server->daemon, &timeout_ms) == MHD_YES && !timeout_ms;
}

void http_server_step(struct http_server *server)
{
	uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	if (server->is_resting && !has_work_left(server)) {
		server->is_resting = false;
		return;
	}
	MHD_run(server->daemon);

	uint64_t work_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
	uint64_t rest_ns = CLAMP(REST_PER_WORK * work_ns, NS_PER_MS, NS_PER_SECOND / 10);

	timerfd_settime(server->timer_fd, 0,
			&(struct itimerspec){ .it_value.tv_nsec = (long)rest_ns }, NULL);
	server->is_resting = true;
}

void http_server_tick(struct http_server *server)
{
	for (const struct client *oldest; (oldest = g_queue_peek_head(&server->clients)) &&
					  oldest->deadline_ns <= monotonic_ns();)
		hang_up_on_oldest(server);
}
