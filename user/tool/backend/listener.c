// SPDX-License-Identifier: GPL-2.0
#include "listener.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/message.h"

void listener_open(struct listener *listener)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	unsigned long long random[2];
	char *const name = address.sun_path + 1;

	if (getrandom(random, sizeof(random), 0) != sizeof(random))
		die("cannot get random numbers: %m; allow getrandom() here");
	snprintf(listener->key, sizeof(listener->key), "%016llx", random[0]);

	const int length = snprintf(name, sizeof(address.sun_path) - 1, "kinperf-%llx", random[1]);

	listener->fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (listener->fd < 0 || bind(listener->fd, (struct sockaddr *)&address,
				     offsetof(struct sockaddr_un, sun_path) + 1 + length))
		die("cannot open a local socket: %m; check 'ulimit -n', or set LD_PRELOAD=" PRELOAD_LIBRARY
		    " yourself");

	char *value = xasprintf("%s%s", listener->key, name);

	if (setenv(PRELOAD_RUN_VARIABLE, value, 1))
		out_of_memory();
	free(value);
}

bool listener_take(struct listener *listener)
{
	struct preload_report report;
	const ssize_t size = recv(listener->fd, &report, sizeof(report), 0);

	if (size != sizeof(report) || memcmp(report.key, listener->key, sizeof(report.key)) != 0 ||
	    report.verdict >= LKP_NR_VERDICTS)
		return size > 0;
	report.field[sizeof(report.field) - 1] = '\0';
	report.line[sizeof(report.line) - 1] = '\0';
	listener->counts[report.verdict]++;
	if (report.verdict == LKP_UNREACHED)
		memcpy(listener->unreached, report.field, sizeof(report.field));
	/* "ring" only follows from another event, which has the cause. */
	else if (report.is_inherited && *report.field &&
		 (!*listener->field || strcmp(report.field, "ring") != 0))
		memcpy(listener->field, report.field, sizeof(report.field));
	if (listener->prints)
		print_error("%s", report.line);
	return true;
}

void listener_close(struct listener *listener)
{
	shutdown(listener->fd, SHUT_RD);
	while (listener_take(listener))
		;
	close(listener->fd);
}
