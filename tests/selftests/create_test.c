// SPDX-License-Identifier: GPL-2.0
/* INFO and CREATE: what they give, and what they refuse. */
#include <glob.h>
#include <sys/resource.h>

#include "helpers/kcore.h"
#include "helpers/test.h"

#define BAD_POINTER ((void *)8)
#define PMUS "/sys/bus/event_source/devices/"

SUITE(info);
SUITE(create);

CASE(info, describes_this_machine)
{
	struct kinperf_info info = device_info();
	char text[256], *last;

	EXPECT_EQ(KINPERF_ABI_VERSION, info.abi_version);
	EXPECT_EQ(KINPERF_RIGHT_PRIVILEGED | KINPERF_RIGHT_LOCK_MEMORY, info.rights);
	EXPECT_EQ(KINPERF_FEATURE_DESCRIBE | KINPERF_FEATURE_EXEC_COUNTS | KINPERF_FEATURE_CGROUPS |
			  KINPERF_FEATURE_RESOURCES | KINPERF_FEATURE_ARGUMENTS |
			  KINPERF_FEATURE_SHARING | KINPERF_FEATURE_BACKEND |
			  KINPERF_FEATURE_MMAP_RECORDS | KINPERF_FEATURE_SYSCALLS,
		  info.features);

	ASSERT_GT(read_text(text, sizeof(text), "/sys/devices/system/cpu/possible"), 0);
	last = text + strlen(text) - 1;
	while (last > text && isdigit(last[-1]))
		last--;
	EXPECT_COUNT("CPUs", info.nr_cpus, atoi(last) + 1);

	ASSERT_GT(read_text(text, sizeof(text), "/sys/module/kinperf/version"), 0);
	EXPECT_STREQ(strtok(text, "\n"), info.version);
}

CASE(info, limits_follow_the_module_parameters)
{
	static const char *const names[] = {
		[KINPERF_LIMIT_USER_FAMILIES] = "max_user_families",
		[KINPERF_LIMIT_USER_LOCKED_KB] = "max_user_locked_kb",
		[KINPERF_LIMIT_FAMILY_EVENTS] = "max_family_events",
		[KINPERF_LIMIT_TASK_FAMILIES] = "max_task_families",
		[KINPERF_LIMIT_COUNTERS] = "max_counters",
		[KINPERF_LIMIT_SAMPLE_RATE] = "max_sample_rate",
		[KINPERF_LIMIT_PUBLISH_US] = "min_publish_us",
		[KINPERF_LIMIT_MEMBERS] = "max_members",
		[KINPERF_LIMIT_FAMILY_OVERLAPS] = "max_family_overlaps",
		[KINPERF_LIMIT_SAMPLED_EVENTS] = "max_sampled_events",
		[KINPERF_LIMIT_TURN_EVENTS] = "max_turn_events",
	};

	for (size_t limit = 1; limit < ARRAY_SIZE(names); limit++) {
		long long value =
			parameter(names[limit]) + (limit == KINPERF_LIMIT_PUBLISH_US ? 1 : -1);

		set_parameter(names[limit], value);
		EXPECT_COUNT(names[limit], device_info().limits[limit], value);
	}
}

CASE(info, counts_open_families)
{
	struct family family;

	ASSERT_TRUE(no_family_is_left());
	family = FAMILY(EVENTS(USER_FAULTS));
	FAMILY(EVENTS(USER_FAULTS));
	EXPECT_EQ(2, device_info().nr_families);
	family_close(&family);
	EXPECT_TRUE(eventually(device_info().nr_families == 1));
}

CASE(info, checks_its_size)
{
	struct {
		struct kinperf_info info;
		__u64 excess;
	} longer = { .info.size = sizeof(longer) };
	int device = device_open();

	EXPECT_EQ(0, try_ioctl(device, KINPERF_IOC_INFO, &longer));
	EXPECT_EQ(sizeof(longer.info), longer.info.size);
	longer.info.size = 0;
	EXPECT_EQ(-EINVAL, try_ioctl(device, KINPERF_IOC_INFO, &longer));
	EXPECT_EQ(-EFAULT, try_ioctl(device, KINPERF_IOC_INFO, BAD_POINTER));
}

CASE(create, each_fd_takes_only_its_own_calls)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS));
	struct kinperf_info info = { .size = sizeof(info) };
	int device = device_open();

	EXPECT_EQ(-ENOTTY, try_ioctl(device, KINPERF_IOC_ENABLE, NULL));
	EXPECT_EQ(-ENOTTY, try_ioctl(device, _IO(KINPERF_IOC_TYPE, 0x7f), NULL));
	EXPECT_EQ(-ENOTTY, try_ioctl(family.fd, KINPERF_IOC_INFO, &info));
	EXPECT_EQ(-ENOTTY, try_ioctl(family.fd, _IO(KINPERF_IOC_TYPE, 0x7f), NULL));
	EXPECT_EQ(-EINVAL, try_ioctl(family.fd, KINPERF_IOC_ENABLE, &info));
	EXPECT_EQ(-EINVAL, try_ioctl(family.fd, KINPERF_IOC_DISABLE, &info));
	EXPECT_EQ(-EINVAL, try_ioctl(family.fd, KINPERF_IOC_ACK, &info));
}

CASE(create, gives_an_empty_family_on_a_close_on_exec_fd)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS, SOFTWARE(TASK_CLOCK)));
	struct totals totals;

	touch_pages(10);
	outsider_await_burst();
	totals = family_read(&family);
	EXPECT_EQ(FD_CLOEXEC, fcntl(family.fd, F_GETFD));
	EXPECT_EQ(KINPERF_STATUS_ENABLED | KINPERF_STATUS_PRIVILEGED, family.status->flags);
	EXPECT_EQ(0, family.status->members);
	EXPECT_EQ(0, family_poll(&family));
	EXPECT_EQ(2, totals.nr_events);
	EXPECT_EQ(0, totals.time_enabled);
	EXPECT_EQ(0, totals.event[0].value);
	EXPECT_EQ(0, totals.event[1].value);
}

CASE(create, checks_the_size_of_its_request)
{
	struct {
		struct kinperf_create create;
		__u64 excess;
	} longer = { *REQUEST(EVENTS(USER_FAULTS)) };

	longer.create.size = sizeof(longer);
	EXPECT_GE(try_create(&longer.create), 0);
	longer.create.size = sizeof(longer);
	longer.excess = 1;
	EXPECT_EQ(-E2BIG, try_create(&longer.create));
	longer.create.size = KINPERF_FIRST_SIZE_CREATE;
	EXPECT_GE(try_create(&longer.create), 0);
	longer.create.size = KINPERF_FIRST_SIZE_CREATE - 8;
	EXPECT_EQ(-EINVAL, try_create(&longer.create));
	longer.create.size = 0;
	EXPECT_EQ(-EINVAL, try_create(&longer.create));
}

CASE(create, checks_the_size_of_each_event)
{
	struct {
		struct kinperf_event event;
		__u64 excess;
	} longer[] = { { SOFTWARE(TASK_CLOCK) }, { USER_FAULTS } };
	struct child child = toucher_start(50);
	struct family family;

	longer[0].event.size = longer[1].event.size = sizeof(longer[0]);
	family = FAMILY(EVENT_ARRAY(longer, 2));
	family_attach(&family, child.pid, KINPERF_SCOPE_THREAD);
	child_step(&child);
	EXPECT_COUNT("faults, named by a longer struct", family_count(&family, 1), 50);

	longer[1].excess = 1;
	EXPECT_EQ(-E2BIG, try_create(REQUEST(EVENT_ARRAY(longer, 2))));
	longer[1].event.size = sizeof(struct kinperf_event);
	EXPECT_EQ(-EINVAL, try_create(REQUEST(EVENT_ARRAY(longer, 2))));
	longer[0].event.size = sizeof(struct kinperf_event) - 8;
	EXPECT_EQ(-EINVAL, try_create(REQUEST(EVENT_ARRAY(longer, 1))));
}

CASE(create, refuses_bad_pointers)
{
	EXPECT_EQ(-EFAULT, try_create(BAD_POINTER));
	EXPECT_EQ(-EFAULT, try_create(REQUEST(EVENT_ARRAY(BAD_POINTER, 1))));
}

#define CREATE_WITH(...) try_create(REQUEST(EVENTS(USER_FAULTS), __VA_ARGS__))

CASE(create, refuses_values_out_of_range)
{
	struct kinperf_event event = USER_FAULTS;
	__u32 ring = 16 * getpagesize();

	EXPECT_GE(CREATE_WITH(.publish_interval = KINPERF_MAX_PUBLISH_INTERVAL), 0);
	EXPECT_GE(CREATE_WITH(.ring_size = ring, .watermark = ring / 4), 0);

	EXPECT_EQ(-EINVAL, try_create(REQUEST(EVENT_ARRAY(&event, 0))));
	EXPECT_EQ(-EINVAL, CREATE_WITH(.flags = KINPERF_CREATE_SHARE_PMU << 1));
	EXPECT_EQ(-EINVAL, CREATE_WITH(.follow = KINPERF_FOLLOW_NONE + 1));
	EXPECT_EQ(-EINVAL, CREATE_WITH(.reserved = 1));
	EXPECT_EQ(-EINVAL, CREATE_WITH(.publish_interval = KINPERF_MAX_PUBLISH_INTERVAL + 1));
	EXPECT_EQ(-EINVAL, CREATE_WITH(.ring_size = 3 * ring));
	EXPECT_EQ(-EINVAL, CREATE_WITH(.ring_size = getpagesize() / 2));
	EXPECT_EQ(-EINVAL, CREATE_WITH(.ring_size = 2 * KINPERF_MAX_RING_SIZE));
	EXPECT_EQ(-EINVAL, CREATE_WITH(.ring_size = ring, .watermark = ring / 2 + 8));
	EXPECT_EQ(-EINVAL, CREATE_WITH(.ring_size = ring, .records = 1U << 31));
	EXPECT_EQ(-EINVAL,
		  CREATE_WITH(.ring_size = ring, .records = KINPERF_RECORDS_ARGUMENTS << 1));
	EXPECT_EQ(-EINVAL, CREATE_WITH(.ring_size = ring, .sample_parts = 1U << 31));
	EXPECT_EQ(-EINVAL, CREATE_WITH(.ring_size = ring, .stack_size = 64));
}

/* The errno for a family whose second event is this one, which the refusal must name. */
static int refusal_of(struct kinperf_event event)
{
	struct kinperf_create *request =
		REQUEST(EVENTS(USER_FAULTS, event, USER_FAULTS), .ring_size = 16 * getpagesize());
	int result = try_create(request);

	must(result >= 0 || (request->refusal.event == 1 && !request->refusal.limit));
	return result;
}

CASE(create, names_a_malformed_event)
{
	EXPECT_EQ(-EINVAL, refusal_of(SOFTWARE(PAGE_FAULTS, .flags = 1U << 31)));
	EXPECT_EQ(-EINVAL,
		  refusal_of(SOFTWARE(PAGE_FAULTS, .flags = KINPERF_EVENT_EXCLUDE_HOST << 1)));
	EXPECT_EQ(-EINVAL, refusal_of(SOFTWARE(PAGE_FAULTS, .reserved = 1)));
	EXPECT_EQ(-EINVAL, refusal_of(SOFTWARE(PAGE_FAULTS, .config1 = 1)));
	EXPECT_EQ(-EINVAL, refusal_of(SOFTWARE(PAGE_FAULTS, .config2 = 1)));
	EXPECT_EQ(-EINVAL, refusal_of(SOFTWARE(PAGE_FAULTS, .sample_period = 1ULL << 62)));
	EXPECT_EQ(-EINVAL, refusal_of(RESOURCE(SLEEP_TIME, .config1 = 1)));
	EXPECT_EQ(-EINVAL, refusal_of(RESOURCE(SLEEP_TIME, .config2 = 1)));
}

CASE(create, names_an_event_that_does_not_exist)
{
	EXPECT_EQ(-ENOENT, refusal_of(EVENT(PERF_TYPE_SOFTWARE, 1000)));
	EXPECT_EQ(-ENOENT, refusal_of(EVENT(PERF_TYPE_TRACEPOINT, 65000)));
	EXPECT_EQ(-ENOENT, refusal_of(EVENT(PERF_TYPE_HARDWARE, 1000)));
	EXPECT_EQ(-ENOENT,
		  refusal_of(EVENT(KINPERF_TYPE_RESOURCE, KINPERF_RESOURCE_OFFCPU_TIME + 1)));
	EXPECT_EQ(-ENOENT, refusal_of(EVENT(KINPERF_TYPE_RESOURCE, 1ULL << 32)));
	EXPECT_EQ(-ENOENT, refusal_of(EVENT(100000, 0)));
}

CASE(create, names_an_event_that_cannot_be_had_in_this_way)
{
	struct kinperf_event sampled_tracepoint = getppid_calls();

	sampled_tracepoint.sample_period = 1;
	EXPECT_EQ(-EOPNOTSUPP, refusal_of(sampled_tracepoint));
	EXPECT_EQ(-EOPNOTSUPP, refusal_of(SOFTWARE(CONTEXT_SWITCHES, .sample_period = 1)));
	EXPECT_EQ(-EOPNOTSUPP, refusal_of(RESOURCE(USER_CLOCK, .sample_period = MS)));
	EXPECT_EQ(-EOPNOTSUPP, refusal_of(RESOURCE(SLEEP_TIME, .sample_period = MS)));
	EXPECT_EQ(-EOPNOTSUPP, refusal_of(RESOURCE(RSS, .sample_period = MS)));
	EXPECT_EQ(-EOPNOTSUPP, refusal_of(EVENT(PERF_TYPE_BREAKPOINT, 0)));
	EXPECT_EQ(-EOPNOTSUPP, refusal_of(HARDWARE(BRANCH_INSTRUCTIONS, .sample_period = 1)));
}

/* A hybrid CPU's counters have a type like any other PMU's. */
CASE(create, refuses_a_period_of_one_by_any_pmus_type)
{
	glob_t files;

	EXPECT_EQ(-EOPNOTSUPP, refusal_of(EVENT(PERF_TYPE_RAW, 0xc4, .sample_period = 1)));
	ASSERT_EQ(0, glob(PMUS "*/type", 0, NULL, &files));
	for (size_t i = 0; i < files.gl_pathc; i++) {
		long long type = read_number("", "%s", files.gl_pathv[i]);

		if (type < PERF_TYPE_MAX)
			continue;
		EXPECT_EQ(-EOPNOTSUPP, refusal_of(EVENT(type, 0, .sample_period = 1)))
		TH_LOG("%s", files.gl_pathv[i]);
	}
	globfree(&files);
}

CASE(create, refuses_a_kprobe_by_name_or_by_address)
{
	long long type = read_number("", PMUS "kprobe/type");
	const char *function = "kernel_halt";
	__u64 address;

	NEED(type >= 0, "needs the kprobe PMU");
	NEED(kernel_addresses(&function, &address, 1), "needs /proc/kcore and /proc/kallsyms");
	EXPECT_EQ(-ENOENT, refusal_of(EVENT(type, 0, .config1 = (uintptr_t)function)));
	EXPECT_EQ(-ENOENT, refusal_of(EVENT(type, 0, .config2 = address)));
}

CASE(create, refuses_a_uprobe)
{
	long long type = read_number("", PMUS "uprobe/type");
	int file = memfd_create("probed", 0);
	struct kinperf_event at_start;
	char path[32];

	ASSERT_EQ(0, ftruncate(file, getpagesize()));
	/* Not /proc/self, which a kernel worker would take for its own. */
	snprintf(path, sizeof(path), "/proc/%d/fd/%d", getpid(), file);
	at_start = EVENT(type, 0, .config1 = (uintptr_t)path);
	NEED(type >= 0 && native_supports(at_start), "needs the uprobe PMU");
	EXPECT_EQ(-ENOENT, refusal_of(at_start));
	EXPECT_EQ(-ENOENT, refusal_of(EVENT(type, 0, .config2 = 8)));
	EXPECT_EQ(-ENOENT, refusal_of(EVENT(type, 0, .config1 = (uintptr_t)path, .config2 = 8)));
}

CASE(create, has_the_generic_hardware_events_that_native_perf_has)
{
	for (int config = 0; config < PERF_COUNT_HW_MAX; config++) {
		struct kinperf_event event = EVENT(PERF_TYPE_HARDWARE, config);
		int result = refusal_of(event);

		if (result >= 0)
			close(result);
		EXPECT_EQ(native_supports(event) ? 0 : -ENOENT, result < 0 ? result : 0)
		TH_LOG("hardware event %d", config);
	}
}

CASE(create, leaves_no_family_when_there_is_no_fd_for_it)
{
	int device = device_open();
	struct rlimit old, none;

	must(!getrlimit(RLIMIT_NOFILE, &old));
	none = (struct rlimit){ 0, old.rlim_max };
	must(!setrlimit(RLIMIT_NOFILE, &none));
	EXPECT_EQ(-EMFILE, try_ioctl(device, KINPERF_IOC_CREATE, REQUEST(EVENTS(USER_FAULTS))));
	must(!setrlimit(RLIMIT_NOFILE, &old));
	EXPECT_TRUE(no_family_is_left());
}

TEST_HARNESS_MAIN
