// SPDX-License-Identifier: GPL-2.0
#include "view_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "random.h"
#include "random_request.h"
#include "view.h"

#define FIRST_VIEW_FD 220
#define NR_VIEW_FDS 10

static int any_view(void)
{
	return FIRST_VIEW_FD + random_below(NR_VIEW_FDS);
}

static struct perf_event_attr random_attr(void)
{
	const struct perf_event_attr kinds[] = {
		*FAULT_VIEW(),
		*FAULT_VIEW(.sample_period = 1 + random_below(20)),
		*SOFTWARE_VIEW(PAGE_FAULTS_MIN, .sample_period = random_below(3)),
		*SOFTWARE_VIEW(TASK_CLOCK, .sample_period = random_below(2) * 5 * MS),
		*SOFTWARE_VIEW(DUMMY, .task = 1, .comm = 1, .mmap2 = one_in(2),
			       .mmap_data = one_in(4)),
		*ATTR(PERF_TYPE_HARDWARE, random_below(2),
		      .sample_period = random_below(2) * 20 * MS),
	};
	struct perf_event_attr attr = random_of(kinds);

	attr.disabled = one_in(3);
	attr.enable_on_exec = one_in(3);
	attr.pinned = one_in(10);
	attr.exclude_kernel = !one_in(10);
	attr.sample_id_all = one_in(2);
	attr.wakeup_events = random_below(3);
	attr.read_format = random_below(16);
	attr.sample_type = random_word() & (PERF_SAMPLE_RAW - 1) &
			   ~(one_in(2) ? PERF_SAMPLE_READ : PERF_SAMPLE_TID);
	if (one_in(10))
		((unsigned char *)&attr)[random_below(sizeof(attr))] ^= 1 << random_below(8);
	/* Other PMUs are not this test's to try. */
	attr.type = attr.type == PERF_TYPE_HARDWARE ? attr.type : PERF_TYPE_SOFTWARE;
	return attr;
}

long open_view_at_random(int device, pid_t target)
{
	struct perf_event_attr attr = random_attr();
	struct kinperf_perf_open *request = RANDOM_REQUEST(struct kinperf_perf_open, .pid = target);
	int fd;

	request->attr = (uintptr_t)random_pointer(&attr);
	request->cpu = one_in(4) ? (int)random_below(3) : -1;
	request->group_fd = one_in(3) ? any_view() : -1;
	request->flags = one_in(8) ? random_below(32) : PERF_FLAG_FD_CLOEXEC;
	fd = ioctl(device, KINPERF_IOC_PERF_OPEN, request);
	/* This closes the view that was there, under whoever is using it. */
	must(fd < 0 || (dup2(fd, any_view()) >= 0 && !close(fd)));
	return fd;
}

long control_view_at_random(int device)
{
	const unsigned long commands[] = { PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_ENABLE,
					   PERF_EVENT_IOC_DISABLE, PERF_EVENT_IOC_RESET,
					   PERF_EVENT_IOC_PAUSE_OUTPUT };
	struct kinperf_perf_state state = { sizeof(state), any_view() };
	__u64 period = one_in(2) ? random_below(100) : (5 + random_below(20)) * MS;
	struct readout readout;

	switch (random_below(16)) {
	case 0:
		return ioctl(any_view(), PERF_EVENT_IOC_PERIOD, random_pointer(&period));
	case 1:
	case 2:
		return ioctl(any_view(), PERF_EVENT_IOC_SET_OUTPUT, one_in(5) ? -1 : any_view());
	case 3:
		return ioctl(device, KINPERF_IOC_PERF_STATE, random_pointer(&state));
	case 4:
		return fcntl(any_view(), F_SETFL, one_in(2) ? O_ASYNC : 0);
	case 5:
		return one_in(4) ? close(any_view()) :
				   poll(&(struct pollfd){ any_view(), POLLIN }, 1, 0);
	case 6 ... 9:
		return ioctl(any_view(), random_of(commands), random_below(2));
	default:
		return read(any_view(), random_pointer(&readout), random_below(100));
	}
}

/* The mapping stays until the next call, which is often after its fd has been closed. */
long map_view_at_random(void)
{
	static __thread struct perf_event_mmap_page *page;
	static __thread size_t length;

	if (page && !one_in(3)) {
		store(page->data_tail, one_in(8) ? random_word() : load(page->data_head));
		return 0;
	}
	must(!page || !munmap(page, length));
	length = (1 + random_below(4)) * getpagesize();
	page = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, any_view(), 0);
	if (page != MAP_FAILED)
		return 0;
	page = NULL;
	return -1;
}
