// SPDX-License-Identifier: GPL-2.0
#include "clock.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "message.h"

/* How far the time namespace is ahead of the host, modulo 2^64. */
static uint64_t namespace_offset;

void clock_init(void)
{
	static const char name[] = "monotonic";
	FILE *offsets = fopen("/proc/self/timens_offsets", "re");
	char line[128], *rest;

	/* A kernel without the file has no time namespaces. */
	if (!offsets)
		return;
	while (fgets(line, sizeof(line), offsets)) {
		if (strncmp(line, name, strlen(name)) != 0)
			continue;
		namespace_offset = strtoll(line + strlen(name), &rest, 10) * NSEC_PER_SEC;
		namespace_offset += strtoull(rest, NULL, 10);
	}
	fclose(offsets);
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec - namespace_offset;
}

void poll_until(struct pollfd *sources, size_t count, uint64_t deadline)
{
	const uint64_t now = now_ns();
	const struct timespec timeout = timespec_of(deadline > now ? deadline - now : 0);

	if (ppoll(sources, count, deadline == NEVER ? NULL : &timeout, NULL) < 0 && errno != EINTR)
		die("cannot wait in poll(): %m; check 'ulimit -n' and free memory");
}
