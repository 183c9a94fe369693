// SPDX-License-Identifier: GPL-2.0
/* A process that keeps a peer counting, and sleeps until the measurement is over. */
#include <sys/socket.h>
#include <unistd.h>

#include "measure.h"

/* What outsiders are timed on, so that there is something to count. Waiting adds a switch. */
static void call_and_fault(void)
{
	static volatile char fresh[2 * 65536];

	getppid();
	fresh[sizeof(fresh) / 2] = 1;
}

static void observe(const struct peer *peer, pid_t target, struct expected expected, int socket)
{
	struct counting counting;
	char byte = 0;

	counting_start(&counting, peer, target);
	if (target == getpid()) {
		park_threads(settings.members - 1);
		call_and_fault();
	}
	MUST(write(socket, &byte, 1));
	MUST(read(socket, &byte, 1));
	counting_finish(&counting, expected);
	_exit(0);
}

/* With @target 0 the observer counts itself. */
static struct observer fork_observer(const struct peer *peer, pid_t target,
				     struct expected expected)
{
	int sockets[2];
	char byte;
	pid_t pid;

	MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets));
	pid = fork_helper();
	if (!pid)
		observe(peer, target ?: getpid(), expected, sockets[1]);
	close(sockets[1]);
	if (!MUST(read(sockets[0], &byte, 1)))
		errx(1, "%s could not start counting", peer->name);
	return (struct observer){ pid, sockets[0] };
}

/* The caller and all that it creates from now on are members. */
struct observer observe_caller(const struct peer *peer, struct expected expected)
{
	return fork_observer(peer, getpid(), expected);
}

/* The caller is an outsider. settings.members other tasks are members, and cause some @events. */
struct observer observe_others(const struct peer *peer, const char *events)
{
	return fork_observer(peer, 0, (struct expected){ events, 1 });
}

void observer_finish(struct observer observer)
{
	MUST(write(observer.socket, "", 1));
	reap(observer.pid);
	close(observer.socket);
}
