/*
 * Usage: ask_in_turns SEED PROGRAM... -- REQUESTS PASSES PIPELINE
 *
 * The turns of `spgo-bpf bench`, for builds of Redis. Starts each PROGRAM as a server on loopback,
 * and sends it the lines of the file REQUESTS, PASSES times over and PIPELINE at a time. Prints a
 * line of JSON for each: the CPU time that it took to answer, and a digest of the answers.
 */
#include <arpa/inet.h>
#include <err.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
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

static struct load read_load(const char *path, unsigned int passes, unsigned int pipeline)
{
	struct load load = { g_ptr_array_new_with_free_func(g_free), pipeline };
	g_autoptr(GString) batch = g_string_new(NULL);
	g_autofree char *line = NULL;
	FILE *file = fopen(path, "re");
	size_t capacity = 0;

	if (!file)
		err(EXIT_FAILURE, "cannot open %s", path);
	for (size_t lines = 1; getline(&line, &capacity, file) > 0; lines++) {
		g_string_append(batch, line);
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

static void start(struct server *server)
{
	struct sockaddr_in address = find_free_address();
	g_autofree char *port = g_strdup_printf("%u", ntohs(address.sin_port));

	server->pid = fork();
	if (!server->pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		/* One name for all, since its length moves the stack. */
		execl(server->path, "program", "--bind", "127.0.0.1", "--port", port, "--save", "",
		      "--logfile", "/dev/null", NULL);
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
static void read_replies(struct server *server, long left)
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
		read_replies(server, load->pipeline);
	}
	server->cpu_ns += clock_ns(server->cpu_clock) - before_ns;
	return end < load->round_trips;
}

/* Gently, so that an instrumented build writes its counters. */
static void stop(struct server *server)
{
	int status;

	fclose(server->connection);
	if (kill(server->pid, SIGTERM) || waitpid(server->pid, &status, 0) < 0 || status)
		errx(EXIT_FAILURE, "%s did not end well", server->path);
}

int main(int argc, char **argv)
{
	int count = argc - 6;

	if (count < 1 || strcmp(argv[count + 2], "--") != 0)
		errx(2, "usage: ask_in_turns SEED PROGRAM... -- REQUESTS PASSES PIPELINE");

	struct load load =
		read_load(argv[argc - 3], parse_count(argv[argc - 2]), parse_count(argv[argc - 1]));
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
		stop(&servers[i]);
		printf("{\"seconds\":%.6f,\"digest\":\"%.16s\"}\n", in_seconds(servers[i].cpu_ns),
		       g_checksum_get_string(servers[i].replies));
		g_checksum_free(servers[i].replies);
	}
	g_ptr_array_unref(load.batches);
	return EXIT_SUCCESS;
}
