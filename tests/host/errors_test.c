// SPDX-License-Identifier: GPL-2.0
/* Each way to fail gives its errno, names its cause and the next step, and leaves no fd open. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>

#include "fake_module.h"
#include "tap.h"

static struct kinperf_error error;

static bool is_open(int fd)
{
	return fcntl(fd, F_GETFD) >= 0;
}

static void check_error(int code, const char *cause, const char *next_step)
{
	const char *second_half = strchr(error.message, ';');

	CHECK_EQ(error.code, code);
	CHECK_HAS(error.message, cause);
	CHECK_HAS(second_half ? second_half : "", next_step);
	CHECK(strlen(error.message) < sizeof(error.message) - 1);
}

static void check_open_fails(const char *events, const struct kinperf_options *options, int code,
			     const char *cause, const char *next_step)
{
	CHECK(!kinperf_open(events, options, NULL) && errno == code);
	CHECK(!kinperf_open(events, options, &error) && errno == code);
	check_error(code, cause, next_step);
	CHECK(!is_open(fake.device));
}

static void tells_apart_the_ways_to_have_no_device(void)
{
	fake_reset();
	fake.open_errno = ENOENT;
	check_open_fails("cs", NULL, ENODEV, "/dev/kinperf is missing", "--device");
	fake.unloaded = true;
	check_open_fails("cs", NULL, ENODEV, "not loaded", "modprobe kinperf");
	fake.open_errno = EACCES;
	check_open_fails("cs", NULL, EPERM, "no permission", "kinperf group");
	fake.open_errno = EPERM;
	check_open_fails("cs", NULL, EPERM, "device cgroup", "DeviceAllow");
	fake.open_errno = EMFILE;
	check_open_fails("cs", NULL, EMFILE, "open /dev/kinperf", "ulimit -n");
}

static void names_both_sides_of_an_abi_mismatch(void)
{
	struct kinperf_info info = {};

	fake_reset();
	fake.abi_version = 2;
	check_open_fails("cs", NULL, EPROTO, "(9.9.9) has ABI 2", "same release");
	CHECK_EQ(kinperf_query(&info, &error), -EINVAL);
	info.size = sizeof(info);
	CHECK_EQ(kinperf_query(&info, &error), -EPROTO);
	CHECK_EQ(info.abi_version, 2);
}

static void names_the_event_that_was_refused(void)
{
	static const struct {
		const char *events;
		int code;
		const char *cause, *next_step;
	} cases[] = {
		{ "cs,cycles", ENOENT, "'cycles' on CPU 3: this machine does not", "kinperf list" },
		{ "cs,r1c2", ENOSPC, "'r1c2' on CPU 3: it does not fit", "fewer hardware events" },
		{ "cs,faults:k", EPERM, "'faults:k' on CPU 3: kernel mode", ":u" },
		{ "cs,r1c2:u", EPERM, "raw and PMU events", "run as root" },
		{ "cs,2:300", EPERM, "tracepoints", "run as root" },
		{ "cs,cs/period=5/", EOPNOTSUPP, "sample 'cs/period=5/'", "sample a clock" },
		{ "cs,faults/freq=5/", EOPNOTSUPP, "take a frequency", "give a period" },
		{ "cs,faults/period=5/", EINVAL, "needs rings", "ring_size" },
		{ "cs,faults", ENOMEM, "count 'faults'", "free some memory" },
		{ "cs,user_time", EOPNOTSUPP, "'user_time'", "task-clock" },
	};

	fake_reset();
	fake.refusal = (struct kinperf_refusal){ .event = 1, .cpu = 3 };
	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
		fake.refusal_errno = cases[i].code;
		check_open_fails(cases[i].events, NULL, cases[i].code, cases[i].cause,
				 cases[i].next_step);
		CHECK_EQ(error.refusal.event, 1);
	}
}

static void names_each_limit_with_its_value_and_parameter(void)
{
	static const char *const parameters[] = {
		"parameters/",	       "max_user_families",  "max_user_locked_kb",
		"max_family_events",   "max_task_families",  "max_counters",
		"max_sample_rate",     "min_publish_us",     "max_members",
		"max_family_overlaps", "max_sampled_events", "max_turn_events",
		"parameters/",
	};
	struct kinperf_family *family;

	fake_reset();
	family = fake_family(1, 0, 0);
	fake.refusal_errno = EDQUOT;
	fake.refusal.value = 4321;
	for (size_t limit = 0; limit < sizeof(parameters) / sizeof(parameters[0]); limit++) {
		fake.refusal.limit = limit;
		check_open_fails("cs", NULL, EDQUOT, "4321", parameters[limit]);
		CHECK_EQ(kinperf_join(family, &error), -EDQUOT);
		check_error(EDQUOT, "4321", parameters[limit]);
		CHECK_EQ(error.refusal.limit, limit);
	}
	kinperf_close(family);
}

#define OPTIONS(...) \
	(&(struct kinperf_options){ .size = sizeof(struct kinperf_options), __VA_ARGS__ })

/* As a later header would have it, with one more field. */
#define LONGER(tag)               \
	struct {                  \
		struct tag known; \
		uint64_t newer;   \
	}

static void names_the_option_that_is_wrong(void)
{
	LONGER(kinperf_options) longer = { { .size = sizeof(longer) }, 1 };

	fake_reset();
	check_open_fails("cs", &(struct kinperf_options){}, EINVAL, "size is 0", "sizeof");
	check_open_fails("cs", &longer.known, E2BIG, "newer", "update");
	check_open_fails("cs", OPTIONS(.reserved = 1), EINVAL, "reserved", "zeroed");
	check_open_fails("cs", OPTIONS(.min_ring_size = 1), EINVAL, "min_ring_size", "lower");
	fake.refusal_errno = EINVAL;
	check_open_fails("cs", OPTIONS(.ring_size = 100000), EINVAL, "ring_size", "power of two");
	check_open_fails("cs", OPTIONS(.watermark = 1), EINVAL, "watermark", "half");
	check_open_fails("cs", OPTIONS(.records = 1), EINVAL, "need rings", "ring_size");
	check_open_fails("cs", OPTIONS(.publish_interval = -1), EINVAL, "interval", "60 s");
	check_open_fails("cs", OPTIONS(.follow = 9), EINVAL, "follow", "KINPERF_FOLLOW_");
	check_open_fails("cs", OPTIONS(.stack_size = 64), EINVAL, "stack_size", "USER_STACK");
	check_open_fails("cs", OPTIONS(.flags = 1 << 30), EINVAL, "flags", "kinperf.h");
	fake.refusal_errno = EMSGSIZE;
	check_open_fails("cs,cs,cs,cs,cs,cs,cs,cs,cs", OPTIONS(.ring_size = 4096), EMSGSIZE,
			 "largest sample", "larger rings");
	check_open_fails("cs,cs,cs,cs,cs,cs,cs,cs,cs,cs", OPTIONS(.ring_size = 4096), EMSGSIZE,
			 "so many events", "fewer events");
}

static void an_event_from_a_later_header_loses_no_field(void)
{
	LONGER(kinperf_event) event = { { .config = 5 }, 1 };
	struct kinperf_events *events = kinperf_events_new();

	fake_reset();
	CHECK_EQ(kinperf_events_add(events, &event.known, "e"), -EINVAL);
	CHECK_EQ(kinperf_event_probe(&event.known, &error), -EINVAL);
	check_error(EINVAL, "size is 0", "sizeof(struct kinperf_event)");
	event.known.size = sizeof(event);
	CHECK_EQ(kinperf_events_add(events, &event.known, "e"), -E2BIG);
	CHECK_EQ(kinperf_event_probe(&event.known, &error), -E2BIG);
	event.newer = 0;
	CHECK_EQ(kinperf_events_add(events, &event.known, "e"), 0);
	CHECK_EQ(kinperf_event_probe(&event.known, &error), 0);
	CHECK(fake.events[0].size == sizeof(event.known) && fake.events[0].config == 5);
	kinperf_events_free(events);
}

static void outputs_need_a_size_and_have_later_fields_zeroed(void)
{
	const struct kinperf_sample sample = { .header = { PERF_RECORD_SAMPLE, 0,
							   sizeof(sample) } };
	LONGER(kinperf_info) info = { { .size = sizeof(info) }, 1 };
	LONGER(kinperf_status) status = { .newer = 1 };
	LONGER(kinperf_sample_parts) parts = { .newer = 1 };
	struct kinperf_family *family;

	fake_reset();
	family = fake_family(1, 0, 0);
	CHECK_EQ(kinperf_get_status(family, &status.known), -EINVAL);
	CHECK_EQ(kinperf_parse_sample(family, &sample, &parts.known), -EINVAL);
	status.known.size = sizeof(status);
	parts.known.size = sizeof(parts);
	CHECK_EQ(kinperf_query(&info.known, NULL), 0);
	CHECK_EQ(kinperf_get_status(family, &status.known), 0);
	CHECK_EQ(kinperf_parse_sample(family, &sample, &parts.known), 0);
	CHECK(!info.newer && !status.newer && !parts.newer);
	CHECK_EQ(parts.known.size, sizeof(parts));
	kinperf_close(family);
}

static void explains_attach_and_spawn(void)
{
	static char *const missing[] = { "no\nsuch\033command", NULL };
	static char *const directory[] = { "/", NULL };
	struct kinperf_family *family;
	bool exec_failed;

	fake_reset();
	family = fake_family(1, 0, 0);
	CHECK_EQ(kinperf_spawn(family, missing, &exec_failed, &error), -ENOENT);
	check_error(ENOENT, "'no?such?command': command not found", "PATH");
	CHECK_EQ(kinperf_spawn(family, directory, &exec_failed, &error), -EACCES);
	check_error(EACCES, "'/'", "chmod +x");
	CHECK(exec_failed);

	fake.refusal_errno = EPERM;
	CHECK_EQ(kinperf_attach(family, 42, KINPERF_SCOPE_TREE, NULL, &error), -EPERM);
	check_error(EPERM, "pid 42: it is another user's", "run as root");
	fake.refusal_errno = ESRCH;
	CHECK_EQ(kinperf_attach(family, 42, KINPERF_SCOPE_TREE, NULL, &error), -ESRCH);
	check_error(ESRCH, "no such process", "ps");
	fake.status->flags = KINPERF_STATUS_ENDED;
	CHECK_EQ(kinperf_spawn(family, directory, &exec_failed, &error), -ESRCH);
	check_error(ESRCH, "family ended", "create a new one");
	CHECK(!exec_failed);
	CHECK(wait(NULL) < 0 && errno == ECHILD);
	kinperf_close(family);
}

static void open_keeps_one_fd_and_restricts_a_caller_without_privilege(void)
{
	for (uint32_t rights = 0; rights <= KINPERF_RIGHT_PRIVILEGED; rights++) {
		struct kinperf_family *family;

		fake_reset();
		fake.rights = rights;
		family = kinperf_open("faults", NULL, &error);
		CHECK(is_open(fake.fd) && !is_open(fake.device));
		CHECK_EQ(fake.device_opens, 1);
		CHECK_EQ(fake.events[0].flags, rights ? 0 : KINPERF_EVENT_EXCLUDE_KERNEL);
		CHECK(!strcmp(kinperf_events_name(kinperf_family_events(family), 0),
			      rights ? "faults" : "faults:u"));
		kinperf_close(family);
		CHECK(!is_open(fake.fd));
	}
}

/* The stand-in offers no resources and no arguments. */
static void says_when_the_module_is_too_old(void)
{
	const struct kinperf_options options = {
		.size = sizeof(options),
		.records = KINPERF_RECORDS_ARGUMENTS,
		.ring_size = 65536,
	};

	fake_reset();
	CHECK(!kinperf_open("faults,peak-rss", NULL, &error));
	check_error(ENOENT, "too old to count 'peak-rss'", "load the one");
	CHECK_EQ(error.refusal.event, 1);
	fake.refusal_errno = EINVAL;
	CHECK(!kinperf_open("faults", &options, &error));
	check_error(EINVAL, "too old to record arguments", "load the one");
}

/* The fake knows neither ioctl, like the module of release 0.1.0. */
static void a_family_of_an_older_module_has_no_resources(void)
{
	struct kinperf_family *family;
	uint64_t number = 0;

	fake_reset();
	family = fake_family(1, 0, 0);
	CHECK_EQ(kinperf_take_peak(family, &number), -EOPNOTSUPP);
	CHECK_EQ(kinperf_sample_waits(family, &number), -EOPNOTSUPP);
	kinperf_close(family);
}

static void system_calls_are_not_among_too_many_events(void)
{
	const struct kinperf_event call = { .size = sizeof(call), .type = PERF_TYPE_TRACEPOINT };
	struct kinperf_events *events = kinperf_events_new();

	kinperf_events_parse(events, "cs,faults", NULL);
	kinperf_events_add(events, &call, "syscalls:sys_enter_read");
	kinperf_events_add(events, &call, "sched:sched_switch");
	fake_reset();
	fake.refusal_errno = EDQUOT;
	fake.refusal = (struct kinperf_refusal){ -1, -1, KINPERF_LIMIT_FAMILY_EVENTS, 2 };
	fake.features = 0;
	CHECK(!kinperf_create(events, NULL, &error));
	check_error(EDQUOT, "(4, and the limit is 2)", "raise");
	fake.features = KINPERF_FEATURE_SYSCALLS;
	CHECK(!kinperf_create(events, NULL, &error));
	check_error(EDQUOT, "(3, and the limit is 2)", "raise");
	kinperf_events_free(events);
}

int main(void)
{
	RUN(tells_apart_the_ways_to_have_no_device);
	RUN(names_both_sides_of_an_abi_mismatch);
	RUN(names_the_event_that_was_refused);
	RUN(names_each_limit_with_its_value_and_parameter);
	RUN(system_calls_are_not_among_too_many_events);
	RUN(names_the_option_that_is_wrong);
	RUN(an_event_from_a_later_header_loses_no_field);
	RUN(outputs_need_a_size_and_have_later_fields_zeroed);
	RUN(says_when_the_module_is_too_old);
	RUN(a_family_of_an_older_module_has_no_resources);
	RUN(explains_attach_and_spawn);
	RUN(open_keeps_one_fd_and_restricts_a_caller_without_privilege);
	return tap_done();
}
