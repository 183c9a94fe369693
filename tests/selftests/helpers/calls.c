// SPDX-License-Identifier: GPL-2.0
#include "calls.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cgroup_calls.h"
#include "child.h"
#include "random.h"
#include "random_request.h"
#include "view_calls.h"

/* Families live at fixed fds, so a thread that races a close meets no other kind of file. */
#define FIRST_FD 200
#define NR_FDS 6
#define VIEWS_A_THREAD 2

struct view {
	char *start;
	size_t length;
	bool writable;
};

const char *const rarity_names[NR_RARITIES] = {
	[FAMILY_WITH_RESOURCE] = "families with a resource event",
	[FAMILY_WITH_OFFCPU_SAMPLES] = "families that sample waits",
	[FAMILY_WITH_COMMAND_LINES] = "families with command lines",
	[FAMILY_THAT_SHARES_PMU] = "families that share the PMU",
	[FAMILY_WITH_SYSCALLS] = "families that count system calls",
	[FAMILY_WITH_MINOR_FAULTS] = "families that count minor faults",
	[CGROUP_TARGET] = "cgroups attached",
	[CGROUP_MOVE] = "moves between cgroups",
	[WAITS_SAMPLED] = "calls that sampled waits",
	[BACKEND_EVENT] = "events opened on the backend",
	[BACKEND_RING_USE] = "uses of their rings",
};

static int device;
static const pid_t *targets;
static int nr_targets;
static __thread struct view views[VIEWS_A_THREAD];
static __thread struct call_tally *tally;

void calls_prepare(const pid_t *tasks, int nr_tasks)
{
	device = device_open();
	targets = tasks;
	nr_targets = nr_tasks;
	signal(SIGIO, SIG_IGN);
}

static int any_family(void)
{
	return FIRST_FD + random_below(NR_FDS);
}

static bool is_allowed(int error)
{
	static const int of_the_abi[] = { EINVAL, E2BIG,      EFAULT,  ENOTTY, ENOMEM,	 EPERM,
					  ENOENT, EOPNOTSUPP, ENOSPC,  EDQUOT, EMSGSIZE, ESRCH,
					  EBADF,  EAGAIN,     ENODATA, EBUSY };

	for (size_t i = 0; i < sizeof(of_the_abi) / sizeof(of_the_abi[0]); i++)
		if (error == of_the_abi[i])
			return true;
	return false;
}

static long note(long result)
{
	must(result >= 0 || is_allowed(errno));
	/* A call on a closed fd never reached kinperf. */
	if (result < 0 && errno == EBADF)
		return result;
	increment(tally->calls);
	if (result < 0)
		increment(tally->refused);
	return result;
}

static void note_rarity(enum rarity rarity, bool happened)
{
	if (happened)
		increment(tally->rarities[rarity]);
}

static void note_family(const struct kinperf_create *request)
{
	const struct kinperf_event *events = (void *)(uintptr_t)request->events;
	bool has[NR_RARITIES] = { [FAMILY_WITH_COMMAND_LINES] = request->records &
								KINPERF_RECORDS_ARGUMENTS };

	for (__u32 i = 0; i < request->nr_events; i++) {
		const __u32 type = events[i].type;

		has[FAMILY_WITH_RESOURCE] |= type == KINPERF_TYPE_RESOURCE;
		has[FAMILY_WITH_OFFCPU_SAMPLES] |= type == KINPERF_TYPE_RESOURCE &&
						   events[i].sample_period;
		has[FAMILY_THAT_SHARES_PMU] |= type == PERF_TYPE_HARDWARE &&
					       request->flags & KINPERF_CREATE_SHARE_PMU;
		has[FAMILY_WITH_SYSCALLS] |= type == PERF_TYPE_TRACEPOINT;
		has[FAMILY_WITH_MINOR_FAULTS] |= type == PERF_TYPE_SOFTWARE &&
						 events[i].config == PERF_COUNT_SW_PAGE_FAULTS_MIN;
	}
	increment(tally->families);
	for (enum rarity rarity = 0; rarity < NR_RARITIES; rarity++)
		note_rarity(rarity, has[rarity]);
}

static void create(void)
{
	struct kinperf_create *request = random_create_request();
	bool is_malformed = request->reserved || request->size < KINPERF_FIRST_SIZE_CREATE;
	int fd = note(ioctl(device, KINPERF_IOC_CREATE, request));

	if (fd < 0)
		return;
	must(!is_malformed);
	note_family(request);
	/* This closes the family that was there, under whoever is using it. */
	must(dup2(fd, any_family()) >= 0 && !close(fd));
}

static void close_family(void)
{
	note(close(any_family()));
}

static void attach(void)
{
	const pid_t odd_ones[] = { 0, getpid(), -1, INT32_MAX };
	struct kinperf_attach *request =
		RANDOM_REQUEST(struct kinperf_attach, .scope = random_below(3));
	pid_t target = one_in(4) ? random_of(odd_ones) : targets[random_below(nr_targets)];
	int pidfd = one_in(4) && target > 0 ? syscall(SYS_pidfd_open, target, 0) : -1;

	if (pidfd >= 0)
		request->flags |= KINPERF_ATTACH_PIDFD;
	request->target = request->flags & KINPERF_ATTACH_PIDFD ? pidfd : target;
	if (!note(ioctl(any_family(), KINPERF_IOC_ATTACH, request)))
		__atomic_fetch_add(&tally->joined, request->joined, __ATOMIC_RELAXED);
	close(pidfd);
}

static void attach_cgroup(void)
{
	struct kinperf_attach *request = RANDOM_REQUEST(
		struct kinperf_attach, .flags = KINPERF_ATTACH_CGROUP, .scope = KINPERF_SCOPE_TREE);
	const int cgroup = open_cgroup_at_random();

	/* Without the flag, the fd would be taken for a stranger's pid. */
	request->flags |= KINPERF_ATTACH_CGROUP;
	request->target = cgroup;
	note_rarity(CGROUP_TARGET, !note(ioctl(any_family(), KINPERF_IOC_ATTACH, request)));
	close(cgroup);
}

static void change_cgroups(void)
{
	if (geteuid())
		return;
	if (one_in(4))
		remove_cgroup_at_random();
	else
		note_rarity(CGROUP_MOVE, move_at_random(targets[random_below(nr_targets)]));
}

static void change_state(void)
{
	const unsigned long commands[] = { KINPERF_IOC_ENABLE, KINPERF_IOC_ENABLE,
					   KINPERF_IOC_DISABLE, KINPERF_IOC_ACK };
	unsigned long argument = one_in(4);

	must(note(ioctl(any_family(), random_of(commands), argument)) < 0 || !argument);
}

static void read_totals(void)
{
	struct totals totals;
	void *buffer = random_pointer(&totals);
	const __u64 *turn_time;
	long length =
		note(read(any_family(), buffer, one_in(4) ? random_below(64) : sizeof(totals)));

	if (length <= 0)
		return;
	must(buffer == &totals);
	turn_time = (const __u64 *)&totals.event[totals.nr_events];
	length -= totals.size + totals.nr_events * sizeof(totals.event[0]);
	must(!length || length == totals.nr_events * sizeof(*turn_time));
	for (__u32 i = 0; i < totals.nr_events; i++)
		must(totals.event[i].time_running + (length ? turn_time[i] : 0) <=
		     totals.time_enabled);
}

static void list_members(void)
{
	char entries[512];
	struct kinperf_members *request =
		RANDOM_REQUEST(struct kinperf_members,
			       .cursor = { one_in(4) ? random_word() >> random_below(64) : 0,
					   one_in(4) ? random_word() : 0 });

	request->buffer = (uintptr_t)random_pointer(entries);
	request->buffer_size = random_below(sizeof(entries));
	if (!note(ioctl(any_family(), KINPERF_IOC_MEMBERS, request)))
		must(request->nr_members * request->stride <= request->buffer_size);
}

static void sync_rings(void)
{
	note(ioctl(any_family(), KINPERF_IOC_SYNC,
		   random_pointer(RANDOM_REQUEST(struct kinperf_sync))));
}

static void take_peak(void)
{
	note(ioctl(any_family(), KINPERF_IOC_TAKE_PEAK,
		   random_pointer(RANDOM_REQUEST(struct kinperf_peak))));
}

static void sample_waits(void)
{
	struct kinperf_waits *request = RANDOM_REQUEST(
		struct kinperf_waits, .cursor = one_in(4) ? random_word() >> random_below(64) : 0);

	note_rarity(WAITS_SAMPLED,
		    !note(ioctl(any_family(), KINPERF_IOC_SAMPLE_WAITS, random_pointer(request))));
}

static void describe(void)
{
	struct kinperf_event events[MAX_EVENTS] = { { random_below(2 * sizeof(events[0])) } };
	struct kinperf_create *request = RANDOM_REQUEST(struct kinperf_create);

	request->events = (uintptr_t)random_pointer(events);
	request->nr_events = random_below(MAX_EVENTS / 2);
	note(ioctl(any_family(), KINPERF_IOC_DESCRIBE, request));
}

static void ask_info(void)
{
	note(ioctl(device, KINPERF_IOC_INFO, random_pointer(RANDOM_REQUEST(struct kinperf_info))));
}

static void list_holders(void)
{
	struct kinperf_holder entries[8];
	struct kinperf_holders *request = RANDOM_REQUEST(struct kinperf_holders);

	request->buffer = (uintptr_t)random_pointer(entries);
	request->buffer_size = random_below(sizeof(entries));
	if (!note(ioctl(device, KINPERF_IOC_HOLDERS, request)))
		must(request->stride == sizeof(entries[0]));
}

static void call_unknown(void)
{
	unsigned long command = _IO(KINPERF_IOC_TYPE, 0x20 + random_below(0xe0));

	must(note(ioctl(one_in(2) ? device : any_family(), command, random_word())) < 0);
}

static void poll_family(void)
{
	note(poll(&(struct pollfd){ any_family(), POLLIN }, 1, 0));
}

static void switch_signals(void)
{
	int fd = any_family();

	note(fcntl(fd, F_SETOWN, getpid()));
	note(fcntl(fd, F_SETFL, one_in(2) ? O_ASYNC : 0));
}

static void *map_pages(int fd, int protection, int flags, size_t offset, size_t length)
{
	void *start = mmap(NULL, length, protection, flags, fd, offset);

	/* mmap() has errors of its own. */
	if (start == MAP_FAILED && errno == EACCES)
		errno = EPERM;
	note(start == MAP_FAILED ? -1 : 0);
	return start == MAP_FAILED ? NULL : start;
}

/* The view stays until its place is needed, which is often after its fd has been closed. */
static void map_view(void)
{
	struct view *view = &random_of(views);
	const size_t page = getpagesize();
	int fd = any_family();
	struct kinperf_mapping *layout = map_pages(fd, PROT_READ, MAP_SHARED, 0, page);
	size_t offset;

	if (!layout)
		return;
	must(layout->abi_version == KINPERF_ABI_VERSION);
	if (view->start)
		must(!munmap(view->start, view->length));
	view->writable = one_in(2);
	view->length = one_in(2) ? page : (1 + random_below(4)) * page;
	offset = view->writable && !one_in(4) ? layout->tail_offset :
						random_below(layout->length / page + 2) * page;
	view->start = map_pages(fd, PROT_READ | view->writable * PROT_WRITE,
				one_in(10) ? MAP_PRIVATE : MAP_SHARED, offset, view->length);
	if (view->start)
		increment(tally->mappings);
	munmap(layout, page);
}

static void use_view(void)
{
	struct view *view = &random_of(views);
	volatile __u64 *word;

	if (!view->start)
		return;
	/* Tails lie at the start of cache lines. */
	word = (__u64 *)(view->start + 64 * random_below(one_in(2) ? 8 : view->length / 64));
	if (view->writable)
		*word = one_in(4) ? random_word() : *word + random_below(4096);
	else
		(void)*word;
}

static void reshape_view(void)
{
	struct view *view = &random_of(views);
	const size_t page = getpagesize();
	char *place;

	if (!view->start)
		return;
	if (one_in(3)) {
		madvise(view->start, view->length, MADV_DONTNEED);
	} else if (one_in(2) && view->length > page) {
		must(!munmap(view->start, page));
		view->start += page;
		view->length -= page;
	} else {
		place = mmap(NULL, view->length, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		view->start = mremap(view->start, view->length, view->length,
				     MREMAP_MAYMOVE | MREMAP_FIXED, place);
		must(view->start == place);
	}
	note(0);
}

static void use_views_in_a_fork(void)
{
	pid_t pid = fork_tied();

	if (!pid) {
		use_view();
		read_totals();
		_exit(0);
	}
	reap(pid);
}

/* The backend has perf's errnos, of which this one is not among the ABI's. */
static long note_view_call(long result)
{
	if (result < 0 && errno == EACCES)
		errno = EPERM;
	return note(result);
}

/* Mostly on one task, so that events meet in one family. */
static void open_on_backend(void)
{
	const pid_t target = one_in(4) ? 0 : targets[one_in(4) ? random_below(nr_targets) : 0];

	note_rarity(BACKEND_EVENT, note_view_call(open_view_at_random(device, target)) >= 0);
}

static void control_on_backend(void)
{
	note_view_call(control_view_at_random(device));
}

static void map_on_backend(void)
{
	note_rarity(BACKEND_RING_USE, !note_view_call(map_view_at_random()));
}

/* A long run makes fewer of the calls that are dear under emulation. */
static const struct {
	void (*call)(void);
	int short_weight, long_weight;
} choices[] = {
	{ read_totals, 200, 6000 }, { ask_info, 30, 2000 },	 { call_unknown, 20, 1500 },
	{ poll_family, 50, 3000 },  { sync_rings, 50, 3000 },	 { use_view, 150, 3000 },
	{ list_members, 50, 500 },  { change_state, 60, 200 },	 { switch_signals, 10, 100 },
	{ attach, 40, 40 },	    { map_view, 20, 20 },	 { reshape_view, 10, 10 },
	{ create, 20, 12 },	    { close_family, 2, 1 },	 { use_views_in_a_fork, 1, 1 },
	{ describe, 20, 500 },	    { take_peak, 30, 500 },	 { sample_waits, 30, 200 },
	{ list_holders, 20, 300 },  { open_on_backend, 50, 30 }, { control_on_backend, 200, 1500 },
	{ map_on_backend, 50, 60 }, { attach_cgroup, 20, 20 },	 { change_cgroups, 10, 6 },
};

static int weight_of(size_t choice)
{
	static __thread int is_long = -1;

	if (is_long < 0)
		is_long = scaled(0, 1);
	return is_long ? choices[choice].long_weight : choices[choice].short_weight;
}

void call_at_random(struct call_tally *into)
{
	static __thread int total;
	size_t choice = 0;
	int draw;

	if (!total)
		for (size_t i = 0; i < sizeof(choices) / sizeof(choices[0]); i++)
			total += weight_of(i);
	for (draw = random_below(total); draw >= weight_of(choice); choice++)
		draw -= weight_of(choice);
	tally = into;
	choices[choice].call();
}
