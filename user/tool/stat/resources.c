// SPDX-License-Identifier: GPL-2.0
#include "resources.h"

#include <strings.h>

static const struct {
	const char *event;
	const char *word;
} names[NR_RESOURCES] = {
	[RESOURCE_RUNNING] = { "task-clock", "running" },
	[RESOURCE_USER] = { "user-clock", "user" },
	[RESOURCE_SYSTEM] = { "system-clock", "system" },
	[RESOURCE_QUEUED] = { "runqueue-time", "queued" },
	[RESOURCE_BLOCKED] = { "iowait-time", "blocked" },
	[RESOURCE_ASLEEP] = { "sleep-time", "asleep" },
	[RESOURCE_READ] = { "read-bytes", "read" },
	[RESOURCE_WRITTEN] = { "write-bytes", "written" },
	[RESOURCE_DISK_READ] = { "disk-read-bytes", "disk-read" },
	[RESOURCE_DISK_WRITTEN] = { "disk-write-bytes", "disk-written" },
	[RESOURCE_MEMORY] = { "rss", "memory" },
	[RESOURCE_PEAK] = { "peak-rss", "peak" },
};

const char *resource_event_name(enum resource resource)
{
	return names[resource].event;
}

const char *resource_word(enum resource resource)
{
	return names[resource].word;
}

const char *resource_resolve_word(const char *text)
{
	for (enum resource resource = 0; resource < NR_RESOURCES; resource++)
		if (!strcasecmp(text, names[resource].word))
			return names[resource].event;
	return text;
}
