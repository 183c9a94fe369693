// SPDX-License-Identifier: GPL-2.0
/* What becomes of groups and modifiers when a list of events is edited. */
#include <errno.h>
#include <string.h>

#include <libkinperf.h>

#include "tap.h"

static struct kinperf_events *parsed(const char *text)
{
	struct kinperf_events *events = kinperf_events_new();

	CHECK(kinperf_events_parse(events, text, NULL) > 0);
	return events;
}

/* The names, with a + before each that is in one group with the last. It frees the list. */
static void check_groups(struct kinperf_events *events, const char *expected)
{
	char text[100] = "";

	for (size_t i = 0; i < kinperf_events_count(events); i++) {
		strcat(text,
		       kinperf_events_at(events, i)->flags & KINPERF_EVENT_GROUPED ? "+" : " ");
		strcat(text, kinperf_events_name(events, i));
	}
	CHECK_HAS(text, expected);
	CHECK_EQ(strlen(text), strlen(expected));
	kinperf_events_free(events);
}

static void removing_an_event_merges_no_groups(void)
{
	static const char *const without[] = { " r2 r3+r4+r5 r6", " r1 r3+r4+r5 r6",
					       " r1+r2 r4+r5 r6", " r1+r2 r3+r5 r6",
					       " r1+r2 r3+r4 r6", " r1+r2 r3+r4+r5" };

	for (size_t i = 0; i < sizeof(without) / sizeof(without[0]); i++) {
		struct kinperf_events *events = parsed("{r1,r2},{r3,r4,r5},r6");

		kinperf_events_remove(events, i);
		check_groups(events, without[i]);
	}
}

static void the_first_event_always_leads(void)
{
	struct kinperf_events *group = parsed("{r1,r2}"), *events = kinperf_events_new();

	CHECK_EQ(kinperf_events_add(events, kinperf_events_at(group, 1), "a"), 0);
	CHECK_EQ(kinperf_events_add(events, kinperf_events_at(group, 1), "b"), 0);
	check_groups(events, " a+b");
	CHECK_EQ(kinperf_events_set(group, 0, kinperf_events_at(group, 1)), 0);
	check_groups(group, " r1+r2");
}

static void a_copy_keeps_what_the_flags_do_not_show(void)
{
	struct kinperf_events *from = parsed("{cycles:D,faults:uk}"), *events = parsed("cs");
	struct kinperf_event guest = { .size = sizeof(guest), .flags = KINPERF_EVENT_WITH_GUEST };

	CHECK_EQ(kinperf_events_add_from(events, from, 0), 0);
	CHECK_EQ(kinperf_events_add_from(events, from, 1), 0);
	CHECK_EQ(kinperf_events_add_from(events, from, 2), -EINVAL);
	kinperf_events_free(from);
	CHECK_EQ(kinperf_events_add(events, &guest, NULL), 0);
	for (size_t i = 0; i < 5; i++)
		CHECK_EQ(kinperf_events_is_pinned(events, i), i == 1);
	kinperf_events_restrict_to_user(events);
	check_groups(events, " cs cycles:Du+faults:uk cpu-cycles:GHu");
}

int main(void)
{
	RUN(removing_an_event_merges_no_groups);
	RUN(the_first_event_always_leads);
	RUN(a_copy_keeps_what_the_flags_do_not_show);
	return tap_done();
}
