// SPDX-License-Identifier: GPL-2.0
#include "resource.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int list_resources(struct kinperf_event events[NR_RESOURCES])
{
	const bool has_bytes = !access("/proc/self/io", F_OK);
	int count = 0;

	for (int config = 0; config < NR_RESOURCES; config++)
		if (has_bytes || config < KINPERF_RESOURCE_READ_BYTES ||
		    config > KINPERF_RESOURCE_DISK_WRITE_BYTES)
			events[count++] = EVENT(KINPERF_TYPE_RESOURCE, config);
	return count;
}

struct times times_in(struct totals totals)
{
	struct times times;

	for (int i = 0; i < NR_TIMES; i++)
		times.all[i] = totals.event[i].value;
	return times;
}

struct times family_times(const struct family *family)
{
	return times_in(family_read(family));
}

struct times own_times(const struct member *member)
{
	struct times times;

	must(member->task.nr_counts >= NR_TIMES);
	memcpy(times.all, member->counts, sizeof(times.all));
	return times;
}

__u64 life_in(struct times times)
{
	return times.cpu + times.runqueue + times.iowait + times.sleep;
}

bool parts_add_up(struct times times)
{
	/* A part that had gone below zero would wrap round, and still make the sum. */
	for (int i = 0; i < NR_TIMES; i++)
		if ((__s64)times.all[i] < 0)
			return false;
	return times.user + times.system == times.cpu &&
	       times.runqueue + times.iowait + times.sleep == times.offcpu;
}

struct member family_member(const struct family *family, pid_t tid)
{
	struct member *members, copy;
	const int count = family_members(family, 64, &members);
	const struct member *found = find_member(members, count, tid);

	must(found);
	copy = *found;
	free(members);
	return copy;
}

const struct member *member_in(const struct record *record)
{
	return (const void *)&record_as(kinperf_member_record, record)->member;
}

const struct member *recorded_member(const struct rings *rings, __u32 type, pid_t tid)
{
	const struct record *record = rings_find(rings, type);

	while (record && record->tid != (__u32)tid)
		record = rings_find_from(rings, type, record + 1);
	must(record);
	return member_in(record);
}

__u64 shortest_between(struct moment from, struct moment to)
{
	return to.earliest > from.latest ? (to.earliest - from.latest) / 100 * 99 : 0;
}

__u64 longest_between(struct moment from, struct moment to)
{
	return (to.latest - from.earliest) / 100 * 101;
}
