// SPDX-License-Identifier: GPL-2.0
/* Conversion to and from perf_event_attr. The library's selftest compares it with perf itself. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "fake_module.h"
#include "tap.h"

#define ATTR(...) (&(struct perf_event_attr){ .size = sizeof(struct perf_event_attr), __VA_ARGS__ })
#define EVENT(...) (&(struct kinperf_event){ .size = sizeof(struct kinperf_event), __VA_ARGS__ })
#define OPTIONS(...) \
	(&(struct kinperf_options){ .size = sizeof(struct kinperf_options), __VA_ARGS__ })
#define SWITCHES .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CONTEXT_SWITCHES

static struct kinperf_error error;

static void check_refused(const struct perf_event_attr *attr, const char *field)
{
	struct kinperf_options *options = OPTIONS(.follow = KINPERF_FOLLOW_THREADS);
	struct kinperf_event *event = EVENT(.config = 77);

	CHECK_EQ(kinperf_event_from_attr(event, options, attr, &error), -EOPNOTSUPP);
	CHECK_HAS(error.message, field);
	CHECK(event->config == 77 && options->follow == KINPERF_FOLLOW_THREADS);
}

#define CHECK_REFUSED(field, ...) check_refused(ATTR(.field = __VA_ARGS__), "attr's " #field ";")

static void a_field_that_kinperf_lacks_is_refused_by_name(void)
{
	CHECK_REFUSED(type, PERF_TYPE_BREAKPOINT);
	CHECK_REFUSED(sample_type, PERF_SAMPLE_IP | PERF_SAMPLE_RAW);
	CHECK_HAS(error.message, "bits 0x400 ");
	CHECK_REFUSED(sample_type, PERF_SAMPLE_REGS_USER);
	CHECK_REFUSED(read_format, 1 << 20);
	CHECK_REFUSED(exclusive, 1);
	CHECK_REFUSED(exclude_kernel, 1, SWITCHES);
	CHECK_REFUSED(exclude_hv, 1);
	CHECK_REFUSED(mmap, 1);
	CHECK_REFUSED(precise_ip, 1);
	CHECK_REFUSED(precise_ip, 2);
	CHECK_REFUSED(mmap_data, 1);
	CHECK_REFUSED(exclude_host, 1, .exclude_guest = 1);
	CHECK_REFUSED(exclude_host, 1, .sample_period = 1000);
	CHECK_REFUSED(context_switch, 1);
	CHECK_REFUSED(write_backward, 1);
	CHECK_REFUSED(namespaces, 1);
	CHECK_REFUSED(ksymbol, 1);
	CHECK_REFUSED(bpf_event, 1);
	CHECK_REFUSED(aux_output, 1);
	CHECK_REFUSED(cgroup, 1);
	CHECK_REFUSED(text_poke, 1);
	CHECK_REFUSED(build_id, 1);
	CHECK_REFUSED(inherit_thread, 1);
	CHECK_REFUSED(remove_on_exec, 1);
	CHECK_REFUSED(sigtrap, 1);
	CHECK_REFUSED(wakeup_events, 1);
	CHECK_REFUSED(bp_type, 1);
	CHECK_REFUSED(branch_sample_type, 1);
	CHECK_REFUSED(sample_regs_user, 1ULL << 63, .sample_type = PERF_SAMPLE_STACK_USER,
		      .sample_stack_user = 8);
	CHECK_REFUSED(sample_stack_user, 8);
	CHECK_REFUSED(clockid, CLOCK_REALTIME, .use_clockid = 1);
	CHECK_REFUSED(clockid, CLOCK_BOOTTIME, .use_clockid = 1);
	CHECK_REFUSED(sample_regs_intr, 1);
	CHECK_REFUSED(aux_watermark, 1 << 24);
	CHECK_REFUSED(sample_max_stack, 8);
	CHECK_REFUSED(aux_sample_size, 1);
	CHECK_REFUSED(sig_data, 1ULL << 63);
}

#define CHECK_NEEDS_OPTIONS(field)                                                                \
	(CHECK_EQ(kinperf_event_from_attr(EVENT(), NULL, ATTR(.field = 1), &error), -EOPNOTSUPP), \
	 CHECK_HAS(error.message, "attr's " #field " is about the whole family"))

static void the_familys_fields_need_options(void)
{
	CHECK_EQ(kinperf_event_from_attr(EVENT(), NULL, ATTR(.pinned = 1), &error), 0);
	CHECK_NEEDS_OPTIONS(disabled);
	CHECK_NEEDS_OPTIONS(inherit);
	CHECK_NEEDS_OPTIONS(inherit_stat);
	CHECK_NEEDS_OPTIONS(enable_on_exec);
	CHECK_NEEDS_OPTIONS(task);
	CHECK_NEEDS_OPTIONS(comm);
	CHECK_NEEDS_OPTIONS(mmap2);
	CHECK_NEEDS_OPTIONS(watermark);
	CHECK_NEEDS_OPTIONS(exclude_callchain_user);
	CHECK_NEEDS_OPTIONS(exclude_callchain_kernel);
}

static void check_both_ways(const struct kinperf_event *event,
			    const struct kinperf_options *options,
			    const struct perf_event_attr *expected)
{
	struct kinperf_options *options_back =
		OPTIONS(.ring_size = options->ring_size, .flags = ~0U, .records = ~0U,
			.sample_parts = ~0U, .watermark = 1, .stack_size = 1);
	struct kinperf_event *event_back = EVENT(.flags = ~0U);
	struct perf_event_attr *attr = ATTR(.sigtrap = 1);

	CHECK_EQ(kinperf_event_to_attr(event, options, attr, &error), 0);
	/* The selftest holds the registers to the module's. */
	CHECK_EQ(!!attr->sample_regs_user, !!options->stack_size);
	CHECK_EQ(kinperf_event_from_attr(event_back, options_back, attr, &error), 0);
	attr->sample_regs_user = 0;
	CHECK(!memcmp(attr, expected, sizeof(*attr)));
	CHECK(!memcmp(event_back, event, sizeof(*event)));
	CHECK(!memcmp(options_back, options, sizeof(*options)));
}

static void what_both_can_say_goes_there_and_back(void)
{
	check_both_ways(EVENT(.type = 9, .config = 1, .config1 = 2, .config2 = 3,
			      .flags = KINPERF_EVENT_EXCLUDE_KERNEL),
			OPTIONS(.flags = KINPERF_CREATE_DISABLED, .follow = KINPERF_FOLLOW_NONE),
			ATTR(.type = 9, .config = 1, .config1 = 2, .config2 = 3,
			     .exclude_kernel = 1, .exclude_hv = 1, .exclude_guest = 1,
			     .disabled = 1));
	check_both_ways(EVENT(.sample_period = 99,
			      .flags = KINPERF_EVENT_FREQUENCY | KINPERF_EVENT_EXCLUDE_USER),
			OPTIONS(.flags = KINPERF_CREATE_ENABLE_ON_EXEC | KINPERF_CREATE_OWN_COUNTS,
				.follow = KINPERF_FOLLOW_THREADS,
				.records = KINPERF_RECORDS_TASK | KINPERF_RECORDS_COMM |
					   KINPERF_RECORDS_MMAP,
				.sample_parts = KINPERF_SAMPLE_TOTALS |
						KINPERF_SAMPLE_KERNEL_CHAIN |
						KINPERF_SAMPLE_USER_STACK,
				.ring_size = 1 << 20, .watermark = 4096, .stack_size = 512),
			ATTR(.sample_freq = 99, .freq = 1, .exclude_user = 1, .exclude_hv = 1,
			     .exclude_guest = 1, .disabled = 1, .enable_on_exec = 1,
			     .inherit_stat = 1, .inherit = 1, .inherit_thread = 1, .task = 1,
			     .comm = 1, .comm_exec = 1, .mmap = 1, .mmap2 = 1,
			     .sample_type = KINPERF_PERF_SAMPLE_TYPE | PERF_SAMPLE_READ |
					    PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
					    PERF_SAMPLE_STACK_USER,
			     .read_format = PERF_FORMAT_GROUP, .exclude_callchain_user = 1,
			     .sample_stack_user = 512, .watermark = 1, .wakeup_watermark = 4096,
			     .sample_id_all = 1, .use_clockid = 1, .clockid = CLOCK_MONOTONIC));
}

static uint32_t flags_of(const struct perf_event_attr *attr)
{
	struct kinperf_event *event = EVENT();

	CHECK_EQ(kinperf_event_from_attr(event, NULL, attr, &error), 0);
	return event->flags;
}

static void a_guest_counts_where_the_attr_lets_it(void)
{
	const struct kinperf_options *options = OPTIONS(.follow = KINPERF_FOLLOW_NONE);
	struct perf_event_attr *attr = ATTR();

	check_both_ways(EVENT(), options, ATTR(.exclude_guest = 1));
	check_both_ways(EVENT(.flags = KINPERF_EVENT_WITH_GUEST), options, ATTR());
	check_both_ways(EVENT(.flags = KINPERF_EVENT_WITH_GUEST | KINPERF_EVENT_EXCLUDE_HOST),
			options, ATTR(.exclude_host = 1));
	CHECK_EQ(flags_of(ATTR(.sample_period = 1000)), 0);
	CHECK_EQ(flags_of(ATTR(SWITCHES)), 0);
	CHECK_EQ(flags_of(ATTR(.type = PERF_TYPE_TRACEPOINT)), 0);
	CHECK_EQ(kinperf_event_to_attr(EVENT(.flags = KINPERF_EVENT_GROUPED),
				       OPTIONS(.flags = KINPERF_CREATE_SHARE_PMU), attr, &error),
		 0);
	CHECK(!memcmp(attr, ATTR(.exclude_guest = 1, .inherit = 1), sizeof(*attr)));
}

static void check_no_attr(const struct kinperf_event *event, const struct kinperf_options *options,
			  const char *field)
{
	CHECK_EQ(kinperf_event_to_attr(event, options, ATTR(), &error), -EOPNOTSUPP);
	CHECK_HAS(error.message, field);
}

static void a_field_that_perf_lacks_is_refused_by_name(void)
{
	check_no_attr(EVENT(.type = KINPERF_TYPE_TOOL), NULL, "event's type");
	check_no_attr(EVENT(.flags = 1U << 31), NULL, "event's flags");
	check_no_attr(EVENT(), OPTIONS(.flags = 1U << 31), "options' flags");
	check_no_attr(EVENT(), OPTIONS(.follow = 9), "follow");
	check_no_attr(EVENT(), OPTIONS(.records = KINPERF_RECORDS_MEMBER), "records");
	check_no_attr(EVENT(), OPTIONS(.sample_parts = 1U << 31), "sample_parts");
}

/* On the heap, where ASan guards its end. */
static void *attr_of_size(uint32_t size)
{
	uint32_t *words = calloc(1, size);

	words[1] = size;
	return words;
}

static void an_attr_is_as_long_as_it_says(void)
{
	uint32_t *first = attr_of_size(PERF_ATTR_SIZE_VER0);
	char *later = attr_of_size(200);
	struct kinperf_event *event = EVENT(.config2 = 5);

	CHECK_EQ(kinperf_event_to_attr(event, NULL, (void *)first, &error), -EMSGSIZE);
	CHECK_HAS(error.message, "no room for config2");
	CHECK_EQ(kinperf_event_to_attr(EVENT(.config1 = 4), NULL, (void *)first, &error), 0);
	CHECK_EQ(first[1], PERF_ATTR_SIZE_VER0);
	first[1] = 0;
	CHECK_EQ(kinperf_event_from_attr(event, NULL, (void *)first, &error), 0);
	CHECK(event->config1 == 4 && !event->config2);
	first[1] = PERF_ATTR_SIZE_VER0 - 1;
	CHECK_EQ(kinperf_event_from_attr(event, NULL, (void *)first, &error), -EINVAL);
	CHECK_EQ(kinperf_event_to_attr(event, NULL, (void *)first, &error), -EINVAL);

	later[199] = 1;
	check_refused((void *)later, "field at byte 199");
	later[128] = 1;
	check_refused((void *)later, "config3");
	CHECK_EQ(kinperf_event_to_attr(event, NULL, (void *)later, &error), 0);
	CHECK_EQ(kinperf_event_from_attr(event, NULL, (void *)later, &error), 0);
	free(first);
	free(later);
}

static void an_event_without_a_name_gets_one_that_parses_to_it(void)
{
	static const char *const names[] = { "page-faults:u",
					     "LLC-load-misses:k",
					     "r1c2",
					     "instructions:G",
					     "r1:uGH",
					     "2:0x13c",
					     "9:0x1/config1=0x2,config2=0/:u" };
	struct kinperf_events *events = kinperf_events_new();

	for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++) {
		struct kinperf_event *event = EVENT();

		CHECK_EQ(kinperf_events_parse(events, names[i], &error), 1);
		CHECK_EQ(kinperf_events_get(events, 2 * i, event), 0);
		CHECK_EQ(kinperf_events_add(events, event, NULL), 0);
		CHECK(!strcmp(kinperf_events_name(events, 2 * i + 1), names[i]));
	}
	kinperf_events_free(events);
}

int main(void)
{
	RUN(a_field_that_kinperf_lacks_is_refused_by_name);
	RUN(the_familys_fields_need_options);
	RUN(what_both_can_say_goes_there_and_back);
	RUN(a_guest_counts_where_the_attr_lets_it);
	RUN(a_field_that_perf_lacks_is_refused_by_name);
	RUN(an_attr_is_as_long_as_it_says);
	RUN(an_event_without_a_name_gets_one_that_parses_to_it);
	return tap_done();
}
