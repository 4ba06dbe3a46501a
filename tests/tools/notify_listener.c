/* notify_listener PATH: stands where a service manager would, and prints what it is sent. */
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>

int main(int argc, char **argv)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_DGRAM, 0);
	char message[4096];

	g_strlcpy(address.sun_path, argc == 2 ? argv[1] : "", sizeof(address.sun_path));
	if (argc != 2 || fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0) {
		perror("notify_listener PATH");
		return EXIT_FAILURE;
	}
	for (ssize_t size; (size = recv(fd, message, sizeof(message), 0)) >= 0;) {
		printf("%.*s\n", (int)size, message);
		fflush(stdout);
	}
	return EXIT_FAILURE;
}
