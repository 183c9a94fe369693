// SPDX-License-Identifier: GPL-2.0
#include "events.h"

#include <errno.h>
#include <string.h>

#include "util/alloc.h"
#include "util/message.h"
#include "family.h"

#define FILTER_FLAGS (KINPERF_EVENT_EXCLUDE_USER | KINPERF_EVENT_EXCLUDE_KERNEL)

void events_append(struct kinperf_events **events, const char *text)
{
	struct kinperf_error error;

	if (!*events)
		*events = must_have(kinperf_events_new());
	if (kinperf_events_parse(*events, text, &error) < 0)
		die("%s", error.message);
}

struct kinperf_event events_get(const struct kinperf_events *events, size_t index)
{
	struct kinperf_event event = { .size = sizeof(event) };

	kinperf_events_get(events, index, &event);
	return event;
}

bool events_is_clock(const struct kinperf_events *events, size_t index)
{
	const struct kinperf_event event = events_get(events, index);

	return kinperf_event_is_clock(&event);
}

bool event_is_hardware(const struct kinperf_event *event)
{
	return event->type != PERF_TYPE_SOFTWARE && event->type != PERF_TYPE_TRACEPOINT &&
	       event->type != KINPERF_TYPE_RESOURCE && event->type != KINPERF_TYPE_TOOL;
}

static struct kinperf_event get_ungrouped(const struct kinperf_events *events, size_t index)
{
	struct kinperf_event event = events_get(events, index);

	event.flags &= ~KINPERF_EVENT_GROUPED;
	return event;
}

/* The first of the list's events that counts the same as the one at @index. */
static size_t first_alike(struct kinperf_events *events, size_t index)
{
	const struct kinperf_event event = get_ungrouped(events, index);

	for (size_t i = 0; i < index; i++) {
		const struct kinperf_event other = get_ungrouped(events, i);

		if (!memcmp(&other, &event, sizeof(event)))
			return i;
	}
	return index;
}

size_t events_find_or_append(struct kinperf_events *events, const char *name, const char *flag)
{
	const size_t count = kinperf_events_count(events);

	for (size_t i = 0; i < count; i++)
		if (!strcasecmp(name, kinperf_events_name(events, i)))
			return i;
	events_append(&events, name);
	if (kinperf_events_count(events) != count + 1)
		die("%s takes one event, and '%s' is several; name one at a time", flag, name);

	const size_t first = first_alike(events, count);

	if (first < count)
		kinperf_events_remove(events, count);
	return first;
}

void events_append_new(struct kinperf_events *events, const char *text)
{
	size_t index = kinperf_events_count(events);

	events_append(&events, text);
	while (index < kinperf_events_count(events)) {
		if (first_alike(events, index) < index)
			kinperf_events_remove(events, index);
		else
			index++;
	}
}

ssize_t events_find_resource(const struct kinperf_events *events, enum kinperf_resource resource)
{
	for (size_t i = 0; i < kinperf_events_count(events); i++) {
		const struct kinperf_event event = events_get(events, i);

		if (event.type == KINPERF_TYPE_RESOURCE && event.config == resource)
			return (ssize_t)i;
	}
	return -1;
}

void events_copy(struct kinperf_events *to, struct kinperf_events *from, size_t index)
{
	if (kinperf_events_add_from(to, from, index) < 0)
		die("cannot add the event '%s'; name fewer", kinperf_events_name(from, index));
}

void events_exclude(struct kinperf_events *events, uint32_t flags)
{
	for (size_t i = 0; flags && i < kinperf_events_count(events); i++) {
		struct kinperf_event event = events_get(events, i);

		if (event.flags & FILTER_FLAGS || event.type == KINPERF_TYPE_TOOL ||
		    (kinperf_event_ignores_filters(&event) && !event.sample_period))
			continue;
		event.flags |= flags;
		kinperf_events_set(events, i, &event);
	}
}

void events_apply_rights(struct kinperf_events *events)
{
	bool privileged = module_info()->rights & KINPERF_RIGHT_PRIVILEGED;

	for (size_t i = 0; i < kinperf_events_count(events); i++) {
		const struct kinperf_event event = events_get(events, i);

		if (kinperf_event_ignores_filters(&event) && (event.flags & FILTER_FLAGS) &&
		    !event.sample_period)
			print_note(
				"the filter in '%s' is ignored: it is counted in user and kernel mode",
				kinperf_events_name(events, i));
	}
	if (!privileged && kinperf_events_restrict_to_user(events) > 0)
		print_note("added :u, so kernel mode is left out; that takes root or CAP_PERFMON");
}

/* A trial patches the kernel and waits for RCU, which these need not pay for. */
static bool surely_exists(const struct kinperf_event *event)
{
	if (event->type == KINPERF_TYPE_RESOURCE)
		return kinperf_event_unit(event) != KINPERF_UNIT_BYTES ||
		       kinperf_event_is_level(event);
	return event->type == PERF_TYPE_TRACEPOINT ||
	       (event->type == PERF_TYPE_SOFTWARE &&
		event->config <= PERF_COUNT_SW_EMULATION_FAULTS);
}

bool events_check_resources(void)
{
	static bool warned;

	if (module_info()->features & KINPERF_FEATURE_RESOURCES)
		return true;
	if (!warned)
		print_warning(NO_RESOURCES);
	warned = true;
	return false;
}

bool events_warn_if_unsupported(const char *name, const struct kinperf_error *error)
{
	/* What comes before that only names the event. */
	const char *reason = strstr(error->message, ": ");

	if (error->code != ENOENT && error->code != EOPNOTSUPP)
		return false;
	print_warning("'%s' is not supported: %s", name, reason ? reason + 2 : error->message);
	return true;
}

static bool check_supported(const struct kinperf_events *events, size_t index)
{
	const struct kinperf_event event = events_get(events, index);
	struct kinperf_error error;

	if (event.type == KINPERF_TYPE_RESOURCE && !events_check_resources())
		return false;
	/* Any other refusal is fatal, and creating the family gives it with the event's name. */
	return surely_exists(&event) || !kinperf_event_probe_shared(&event, &error) ||
	       !events_warn_if_unsupported(kinperf_events_name(events, index), &error);
}

void events_prepare(struct kinperf_events *events, struct kinperf_events *unsupported)
{
	for (size_t i = 0; i < kinperf_events_count(events); i++)
		if (events_get(events, i).type == KINPERF_TYPE_TOOL)
			die("only 'kinperf stat' measures '%s'; leave it out, or use task-clock",
			    kinperf_events_name(events, i));
	events_apply_rights(events);
	for (size_t i = 0; i < kinperf_events_count(events);) {
		if (check_supported(events, i)) {
			i++;
			continue;
		}
		if (unsupported)
			events_copy(unsupported, events, i);
		kinperf_events_remove(events, i);
	}
	if (!kinperf_events_count(events))
		die("none of the events is supported here; 'kinperf list' shows those that are");
}
