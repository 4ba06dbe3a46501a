/*
 * Usage: ask_in_turns SEED PROGRAM... -- REQUESTS PASSES PIPELINE [NGINX-CONF]
 *
 * The turns of `spgo-bpf bench`, for builds of Redis or nginx. Starts each PROGRAM as a server on
 * loopback, and sends it the lines of the file REQUESTS, PASSES times over and PIPELINE at a time.
 * Prints a line of JSON for each: the CPU time that it took to answer, the part of that in user
 * code, and a digest of the answers.
 */
#include <arpa/inet.h>
#include <err.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "bench/turns.h"

/* Some milliseconds, like TURN_NS. */
#define ROUND_TRIPS_PER_TURN 400
#define PATIENCE_SECONDS 60

struct load {
	GPtrArray *batches; /* the text of each round trip */
	unsigned int pipeline;
	uint64_t round_trips;
	const char *nginx_conf; /* NULL for Redis */
};

struct server {
	const char *path;
	const struct load *load;
	pid_t pid;
	clockid_t cpu_clock;
	FILE *connection;
	GChecksum *replies;
	uint64_t round_trips;
	uint64_t cpu_ns;
};

static unsigned int parse_count(const char *text)
{
	guint64 count;

	if (!g_ascii_string_to_unsigned(text, 10, 1, 1000, &count, NULL))
		errx(2, "%s is no number from 1 to 1000", text);
	return (unsigned int)count;
}

static struct load read_load(const char *path, unsigned int passes, unsigned int pipeline,
			     const char *nginx_conf)
{
	struct load load = { g_ptr_array_new_with_free_func(g_free), pipeline, 0, nginx_conf };
	g_autoptr(GString) batch = g_string_new(NULL);
	g_autofree char *line = NULL;
	FILE *file = fopen(path, "re");
	size_t capacity = 0;

	if (!file)
		err(EXIT_FAILURE, "cannot open %s", path);
	for (size_t lines = 1; getline(&line, &capacity, file) > 0; lines++) {
		g_string_append(batch, line);
		g_string_replace(batch, "\t", "\r\n", 0);
		if (lines % pipeline == 0) {
			g_ptr_array_add(load.batches, g_strdup(batch->str));
			g_string_truncate(batch, 0);
		}
	}
	fclose(file);
	load.round_trips = (uint64_t)passes * load.batches->len;
	if (!load.round_trips)
		errx(EXIT_FAILURE, "%s has too few requests", path);
	return load;
}

static struct sockaddr_in find_free_address(void)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(address);
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd < 0 || bind(fd, (void *)&address, size) || getsockname(fd, (void *)&address, &size))
		err(EXIT_FAILURE, "cannot find a free port");
	close(fd);
	return address;
}

static FILE *await_connection(const struct server *server, const struct sockaddr_in *address)
{
	struct timeval patience = { PATIENCE_SECONDS };
	int on = 1;

	for (int tries = 0; tries < 100 * PATIENCE_SECONDS; tries++) {
		int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

		if (fd < 0 || waitpid(server->pid, NULL, WNOHANG))
			break;
		if (!connect(fd, (const void *)address, sizeof(*address)) &&
		    !setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) &&
		    !setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)))
			return fdopen(fd, "r");
		close(fd);
		g_usleep(10000);
	}
	return NULL;
}

/* Its files go into the current directory. */
static void become_nginx(const struct server *server, const char *port)
{
	int fd = memfd_create("nginx.conf", 0);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	g_autofree char *text = NULL;

	if (!g_file_get_contents(server->load->nginx_conf, &text, NULL, NULL))
		return;

	g_autoptr(GString) conf = g_string_new(text);

	g_string_replace(conf, "PORT", port, 0);
	if (write(fd, conf->str, conf->len) == (ssize_t)conf->len)
		execl(server->path, "program", "-p", ".", "-c", path, "-e", "stderr", NULL);
}

static void start(struct server *server)
{
	struct sockaddr_in address = find_free_address();
	g_autofree char *port = g_strdup_printf("%u", ntohs(address.sin_port));

	server->pid = fork();
	if (!server->pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		/* One name for all, since its length moves the stack. */
		if (server->load->nginx_conf)
			become_nginx(server, port);
		else
			execl(server->path, "program", "--bind", "127.0.0.1", "--port", port,
			      "--save", "", "--logfile", "/dev/null", NULL);
		err(EXIT_FAILURE, "cannot run %s", server->path);
	}
	if (server->pid < 0 || clock_getcpuclockid(server->pid, &server->cpu_clock))
		errx(EXIT_FAILURE, "cannot start %s", server->path);
	server->connection = await_connection(server, &address);
	if (!server->connection)
		errx(EXIT_FAILURE, "%s does not listen", server->path);
	server->replies = g_checksum_new(G_CHECKSUM_MD5);
}

/* In version 2 of Redis's protocol. No value has a line break, so each takes one line. */
static void read_redis_replies(struct server *server, long left)
{
	char line[1024];

	for (bool is_value = false; left; left--) {
		if (!fgets(line, sizeof(line), server->connection))
			errx(EXIT_FAILURE, "%s does not answer", server->path);
		g_checksum_update(server->replies, (const guchar *)line, -1);

		int type = is_value ? 0 : line[0];

		if (type == '-')
			errx(EXIT_FAILURE, "%s answers %s", server->path, g_strchomp(line));
		is_value = type == '$' && line[1] != '-';
		left += type == '*' && line[1] != '-' ? strtol(line + 1, NULL, 10) : is_value;
	}
}

/* Each has a Content-Length, or no body. Headers hold the time, so only the status is digested. */
static void read_http_replies(struct server *server, long left)
{
	char line[8192];

	for (; left; left--) {
		size_t length = 0;

		if (!fgets(line, sizeof(line), server->connection) ||
		    line[strlen("HTTP/1.1 ")] == '5')
			errx(EXIT_FAILURE, "%s does not answer well", server->path);
		g_checksum_update(server->replies, (const guchar *)line, -1);
		while (fgets(line, sizeof(line), server->connection) && *line != '\r') {
			if (g_str_has_prefix(line, "Content-Length:"))
				length = strtoul(strchr(line, ':') + 1, NULL, 10);
		}
		if (length > sizeof(line) || fread(line, 1, length, server->connection) != length)
			errx(EXIT_FAILURE, "%s sends a body that is too long or cut short",
			     server->path);
		g_checksum_update(server->replies, (const guchar *)line, (gssize)length);
	}
}

static bool give_turn(void *servers, unsigned int index)
{
	struct server *server = (struct server *)servers + index;
	const struct load *load = server->load;
	uint64_t end = MIN(server->round_trips + ROUND_TRIPS_PER_TURN, load->round_trips);
	uint64_t before_ns = clock_ns(server->cpu_clock);

	for (; server->round_trips < end; server->round_trips++) {
		const char *batch = load->batches->pdata[server->round_trips % load->batches->len];

		if (send(fileno(server->connection), batch, strlen(batch), MSG_NOSIGNAL) < 0)
			err(EXIT_FAILURE, "cannot ask %s", server->path);
		(load->nginx_conf ? read_http_replies : read_redis_replies)(server, load->pipeline);
	}
	server->cpu_ns += clock_ns(server->cpu_clock) - before_ns;
	return end < load->round_trips;
}

/* Gently, so that an instrumented build writes its counters. Returns the share of user time. */
static double stop(struct server *server)
{
	struct rusage usage;
	int status;

	fclose(server->connection);
	if (kill(server->pid, SIGTERM) || wait4(server->pid, &status, 0, &usage) < 0 || status)
		errx(EXIT_FAILURE, "%s did not end well", server->path);

	double user = (double)usage.ru_utime.tv_sec * 1e6 + (double)usage.ru_utime.tv_usec;

	return user / (user + (double)usage.ru_stime.tv_sec * 1e6 + (double)usage.ru_stime.tv_usec);
}

int main(int argc, char **argv)
{
	int count = 0;

	while (count + 2 < argc && strcmp(argv[count + 2], "--") != 0)
		count++;
	if (!count || (argc != count + 6 && argc != count + 7))
		errx(2, "usage: ask_in_turns SEED PROGRAM... -- REQUESTS PASSES PIPELINE "
			"[NGINX-CONF]");

	char **job = &argv[count + 3];
	struct load load = read_load(job[0], parse_count(job[1]), parse_count(job[2]), job[3]);
	g_autofree struct server *servers = g_new0(struct server, count);
	g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(argv[1]));
	g_autoptr(GError) error = NULL;
	cpu_set_t cpus;

	if (!turns_stay_on_this_cpu(&cpus, &error))
		errx(EXIT_FAILURE, "%s", error->message);
	for (int i = 0; i < count; i++) {
		servers[i] = (struct server){ argv[i + 2], &load };
		start(&servers[i]);
	}
	turns_deal(random, count, give_turn, servers);
	for (int i = 0; i < count; i++) {
		double user_share = stop(&servers[i]), seconds = in_seconds(servers[i].cpu_ns);

		printf("{\"seconds\":%.6f,\"user_seconds\":%.6f,\"digest\":\"%.16s\"}\n", seconds,
		       user_share * seconds, g_checksum_get_string(servers[i].replies));
		g_checksum_free(servers[i].replies);
	}
	g_ptr_array_unref(load.batches);
	return EXIT_SUCCESS;
}
