/* SPDX-License-Identifier: GPL-2.0 */
/* The events of --resources, and the short words that its block and its columns have for them. */
#ifndef KINPERF_TOOL_STAT_RESOURCES_H
#define KINPERF_TOOL_STAT_RESOURCES_H

/* In the order of -x and -j. */
enum resource {
	RESOURCE_RUNNING,
	RESOURCE_USER,
	RESOURCE_SYSTEM,
	RESOURCE_QUEUED,
	RESOURCE_BLOCKED,
	RESOURCE_ASLEEP,
	RESOURCE_READ,
	RESOURCE_WRITTEN,
	RESOURCE_DISK_READ,
	RESOURCE_DISK_WRITTEN,
	RESOURCE_MEMORY,
	RESOURCE_PEAK,
	NR_RESOURCES
};

const char *resource_event_name(enum resource resource);
const char *resource_word(enum resource resource);
/* The event's name for one of those words, in any case. Any other text is returned as it is. */
const char *resource_resolve_word(const char *text);

#endif
