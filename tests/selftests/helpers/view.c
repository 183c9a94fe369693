// SPDX-License-Identifier: GPL-2.0
#include "view.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

__thread char view_field[KINPERF_FIELD_SIZE];

int try_view_on(enum side side, struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd)
{
	struct kinperf_perf_open request = {
		sizeof(request), pid, cpu, group_fd, (uintptr_t)attr, PERF_FLAG_FD_CLOEXEC
	};
	int device, fd;

	if (side == NATIVE) {
		fd = (int)syscall(SYS_perf_event_open, attr, pid, cpu, group_fd,
				  PERF_FLAG_FD_CLOEXEC);
		return fd < 0 ? -errno : fd;
	}
	device = device_open();
	fd = try_ioctl(device, KINPERF_IOC_PERF_OPEN, &request);
	close(device);
	memcpy(view_field, request.field, sizeof(view_field));
	return fd;
}

int view_on(enum side side, struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd)
{
	const int fd = try_view_on(side, attr, pid, cpu, group_fd);

	errno = fd < 0 ? -fd : 0;
	must(fd >= 0);
	return fd;
}

int try_view(struct perf_event_attr *attr, pid_t pid)
{
	return try_view_on(BACKEND, attr, pid, -1, -1);
}

int view_open(struct perf_event_attr *attr, pid_t pid)
{
	return view_on(BACKEND, attr, pid, -1, -1);
}

struct readout view_read(int fd)
{
	struct readout readout = {};

	must(read(fd, &readout, sizeof(readout)) > 0);
	return readout;
}

__u64 view_value(int fd)
{
	return view_read(fd).word[0];
}

__u64 view_id(int fd)
{
	__u64 id;

	must(!ioctl(fd, PERF_EVENT_IOC_ID, &id));
	return id;
}

void view_control(int fd, unsigned long command, unsigned long argument)
{
	must(!ioctl(fd, command, argument));
}

int view_poll(int fd)
{
	struct pollfd entry = { fd, POLLIN };

	must(poll(&entry, 1, 0) >= 0);
	return entry.revents;
}

int try_view_map(int fd, size_t nr_pages, int protection, int flags, off_t offset)
{
	void *start = mmap(NULL, nr_pages * getpagesize(), protection, flags, fd, offset);

	return start == MAP_FAILED ? -errno : munmap(start, nr_pages * getpagesize());
}

struct view_ring *view_map(int fd, size_t nr_data_pages)
{
	struct view_ring *ring = malloc(sizeof(*ring));

	must(ring);
	ring->size = nr_data_pages * getpagesize();
	ring->page =
		mmap(NULL, getpagesize() + ring->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	must(ring->page != MAP_FAILED);
	must(ring->page->data_offset == (__u64)getpagesize() &&
	     ring->page->data_size == ring->size);
	return ring;
}

void view_unmap(struct view_ring *ring)
{
	must(!munmap(ring->page, getpagesize() + ring->size));
	free(ring);
}

const struct perf_event_header *view_take(struct view_ring *ring)
{
	const __u64 *data = (const __u64 *)((const char *)ring->page + getpagesize());
	const __u64 head = load(ring->page->data_head), tail = ring->page->data_tail;
	struct perf_event_header header;

	if (head == tail)
		return NULL;
	memcpy(&header, &data[tail % ring->size / sizeof(*data)], sizeof(header));
	must(head - tail < ring->size && header.size && !(header.size % sizeof(*data)) &&
	     header.size <= head - tail);
	for (size_t at = 0; at < header.size; at += sizeof(*data))
		ring->record[at / sizeof(*data)] = data[(tail + at) % ring->size / sizeof(*data)];
	store(ring->page->data_tail, tail + header.size);
	return (const struct perf_event_header *)ring->record;
}
