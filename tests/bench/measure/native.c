// SPDX-License-Identifier: GPL-2.0
/* Native perf's three ways to count a tree. The events are one group, as a family's are. */
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "measure.h"

static size_t group_size;

static int open_event(size_t index, bool inherit, int target, int cpu, int leader)
{
	const struct kinperf_event *event = kinperf_events_at(settings.events, index);
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = event->type,
		.config = event->config,
		.config1 = event->config1,
		.config2 = event->config2,
		.exclude_user = !!(event->flags & KINPERF_EVENT_EXCLUDE_USER),
		.exclude_kernel = !!(event->flags & KINPERF_EVENT_EXCLUDE_KERNEL),
		.inherit = inherit,
		.disabled = leader < 0,
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
	};
	int fd = syscall(SYS_perf_event_open, &attr, target, cpu, leader,
			 inherit ? 0 : PERF_FLAG_PID_CGROUP);

	if (fd < 0)
		err(1, "perf_event_open of %s", kinperf_events_name(settings.events, index));
	return fd;
}

void native_open(struct counting *counting)
{
	enum peer_kind kind = counting->peer->kind;
	int target = kind == PEER_CGROUP ? cgroup_adopt(counting->target) : counting->target;

	group_size = kinperf_events_count(settings.events);
	counting->nr_groups = kind == PEER_INHERIT ? 1 : get_nprocs();
	counting->fds = calloc(counting->nr_groups * group_size, sizeof(int));
	if (!counting->fds)
		err(1, "calloc");
	for (int group = 0; group < counting->nr_groups; group++) {
		int *fds = &counting->fds[group * group_size];

		for (size_t i = 0; i < group_size; i++)
			fds[i] = open_event(i, kind != PEER_CGROUP, target,
					    kind == PEER_INHERIT ? -1 : group, i ? fds[0] : -1);
		MUST(ioctl(fds[0], PERF_EVENT_IOC_ENABLE, 0));
	}
	if (kind == PEER_CGROUP)
		close(target);
}

void native_read(const struct counting *counting, struct kinperf_total *totals)
{
	struct {
		uint64_t nr, time_enabled, time_running, values[MAX_EVENTS];
	} data;

	for (int group = 0; group < counting->nr_groups; group++) {
		MUST(read(counting->fds[group * group_size], &data, sizeof(data)));
		for (size_t i = 0; i < group_size; i++)
			totals[i].value = (group ? totals[i].value : 0) + data.values[i];
	}
}

void native_close(struct counting *counting)
{
	for (size_t i = counting->nr_groups * group_size; i--;)
		close(counting->fds[i]);
	free(counting->fds);
	if (counting->peer->kind == PEER_CGROUP)
		cgroup_release(counting->target);
}
