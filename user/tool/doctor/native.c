// SPDX-License-Identifier: GPL-2.0
#include "native.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/message.h"

/* A sample is only its header, so a ring holds a whole run's and is never drained. */
#define RING_SIZE (64 << 10)

static size_t mapping_size(void)
{
	return getpagesize() + RING_SIZE;
}

static int open_on(struct native *native, const struct perf_event_attr *attr, pid_t pid, int cpu)
{
	const int fd = (int)syscall(SYS_perf_event_open, attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	void *ring;

	if (fd < 0)
		return errno;
	native->fds[native->count++] = fd;
	if (!attr->sample_period)
		return 0;
	ring = mmap(NULL, mapping_size(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED)
		return errno;
	native->rings[native->count - 1] = ring;
	return 0;
}

int native_open(struct native *native, const struct native_request *request, pid_t pid,
		const struct cpu_kind *kind)
{
	const struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = request->type,
		.config = request->config,
		.sample_period = request->period,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.inherit = 1,
		.exclude_kernel = request->user_only,
		.exclude_hv = request->user_only,
		.exclude_guest = 1,
	};
	int code = 0;

	*native = (struct native){};
	for (size_t i = 0; !code && i < kind->nr_cpus; i++)
		code = open_on(native, &attr, pid, kind->cpus[i]);
	if (code)
		native_close(native);
	return code;
}

void native_close(struct native *native)
{
	for (size_t i = 0; i < native->count; i++) {
		if (native->rings[i])
			munmap(native->rings[i], mapping_size());
		close(native->fds[i]);
	}
	native->count = 0;
}

struct reading native_read(const struct native *native)
{
	struct reading sum = {}, part;

	for (size_t i = 0; i < native->count; i++) {
		if (read(native->fds[i], &part, sizeof(part)) != sizeof(part))
			die("cannot read native perf's count: %s; see 'dmesg' for the cause",
			    strerror(errno));
		sum.value += part.value;
		sum.time_running += part.time_running;
		/* Each CPU's event is enabled for as long as the tasks run anywhere. */
		sum.time_enabled = part.time_enabled;
	}
	return sum;
}

struct native_samples native_count_samples(const struct native *native)
{
	struct native_samples samples = {};

	for (size_t i = 0; i < native->count; i++) {
		const struct perf_event_mmap_page *ring = native->rings[i];
		const uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
		const struct perf_event_header *record;

		for (uint64_t at = 0; at < head; at += record->size) {
			record = (const void *)((const char *)ring + ring->data_offset + at);
			if (record->type == PERF_RECORD_SAMPLE)
				samples.count++;
			else
				samples.is_short = true;
		}
		samples.is_short |= head + sizeof(*record) >= RING_SIZE;
	}
	return samples;
}
