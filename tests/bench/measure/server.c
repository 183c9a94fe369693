// SPDX-License-Identifier: GPL-2.0
/* A server that starts a thread for each request, and its client, over loopback TCP. */
#include <errno.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include "measure.h"

static const char request[] = "GET / HTTP/1.0\r\n\r\n";
static const char response[1024] = "HTTP/1.0 200 OK\r\n\r\n";

static void *answer(void *argument)
{
	int connection = (int)(intptr_t)argument;
	char buffer[sizeof(request)];

	MUST(recv(connection, buffer, sizeof(buffer), MSG_WAITALL));
	MUST(write(connection, response, sizeof(response)));
	close(connection);
	return NULL;
}

static void fetch(const struct sockaddr_in *address)
{
	int connection = MUST(socket(AF_INET, SOCK_STREAM, 0));
	char buffer[sizeof(response) + 1];

	MUST(connect(connection, (const struct sockaddr *)address, sizeof(*address)));
	MUST(write(connection, request, sizeof(request)));
	if (MUST(recv(connection, buffer, sizeof(buffer), MSG_WAITALL)) != sizeof(response))
		errx(1, "the server's response has the wrong length");
	close(connection);
}

void serve_requests(long count)
{
	struct sockaddr_in address = { .sin_family = AF_INET };
	int listener = MUST(socket(AF_INET, SOCK_STREAM, 0));
	socklen_t length = sizeof(address);
	pid_t client;

	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	MUST(bind(listener, (struct sockaddr *)&address, length));
	MUST(getsockname(listener, (struct sockaddr *)&address, &length));
	MUST(listen(listener, SOMAXCONN));
	client = fork_helper();
	if (!client) {
		while (count--)
			fetch(&address);
		_exit(0);
	}
	while (count--) {
		intptr_t connection = MUST(accept(listener, NULL, NULL));
		pthread_t thread;

		errno = pthread_create(&thread, NULL, answer, (void *)connection);
		if (errno)
			err(1, "pthread_create");
		pthread_detach(thread);
	}
	reap(client);
}
