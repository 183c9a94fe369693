// SPDX-License-Identifier: LGPL-2.1-or-later
/* A list of events with their names. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "events.h"
#include "sized.h"

struct kinperf_events *kinperf_events_new(void)
{
	return calloc(1, sizeof(struct kinperf_events));
}

void lkp_events_truncate(struct kinperf_events *events, size_t count)
{
	while (events->count > count)
		free(events->labels[--events->count].name);
}

void kinperf_events_free(struct kinperf_events *events)
{
	if (!events)
		return;
	lkp_events_truncate(events, 0);
	free(events->array);
	free(events->labels);
	free(events);
}

static int grow(struct kinperf_events *events)
{
	size_t capacity = events->capacity ? 2 * events->capacity : 8;
	struct kinperf_event *array;
	struct lkp_label *labels;

	array = reallocarray(events->array, capacity, sizeof(*array));
	if (!array)
		return -ENOMEM;
	events->array = array;
	labels = reallocarray(events->labels, capacity, sizeof(*labels));
	if (!labels)
		return -ENOMEM;
	events->labels = labels;
	events->capacity = capacity;
	return 0;
}

static void store(struct kinperf_events *events, size_t index, const struct kinperf_event *whole)
{
	events->array[index] = *whole;
	events->array[index].size = KINPERF_FIRST_SIZE_EVENT;
	if (!index)
		events->array[index].flags &= ~KINPERF_EVENT_GROUPED;
}

struct kinperf_event lkp_whole_event(const struct kinperf_events *events, size_t index)
{
	struct kinperf_event whole = events->array[index];

	whole.size = sizeof(whole);
	return whole;
}

static const char *mode_modifier(uint32_t flags)
{
	if ((flags & LKP_FILTERS) == KINPERF_EVENT_EXCLUDE_KERNEL)
		return "u";
	return (flags & LKP_FILTERS) == KINPERF_EVENT_EXCLUDE_USER ? "k" : "";
}

static const char *guest_modifiers(uint32_t flags)
{
	if (!(flags & KINPERF_EVENT_WITH_GUEST))
		return "";
	return flags & KINPERF_EVENT_EXCLUDE_HOST ? "G" : "GH";
}

/*
 * The text that the parser would turn into this event, but for its sample period and its group.
 * Returns whether it ends in modifiers.
 */
static bool derive_name(const struct kinperf_event *event, char name[LKP_NAME_SIZE])
{
	const char *mode = mode_modifier(event->flags), *guest = guest_modifiers(event->flags);

	lkp_describe_event(event, name);
	if (event->config1 || event->config2)
		sprintf(name + strlen(name), "/config1=%#llx,config2=%#llx/", event->config1,
			event->config2);
	if (!*mode && !*guest)
		return false;
	sprintf(name + strlen(name), ":%s%s", mode, guest);
	return true;
}

/* @event and @label are not in the list, which may move. The label gets a copy of @name. */
static int append(struct kinperf_events *events, const struct kinperf_event *event,
		  struct lkp_label label, const char *name)
{
	if (events->count == events->capacity && grow(events))
		return -ENOMEM;
	label.name = malloc(strlen(name) + sizeof(":u"));
	if (!label.name)
		return -ENOMEM;
	strcpy(label.name, name);
	store(events, events->count, event);
	events->labels[events->count++] = label;
	return 0;
}

int kinperf_events_add(struct kinperf_events *events, const struct kinperf_event *event,
		       const char *name)
{
	struct kinperf_event copy;
	int result = lkp_copy_in(&lkp_event_shape, &copy, event, NULL);
	struct lkp_label label = {};
	char derived[LKP_NAME_SIZE];

	if (result)
		return result;
	if (!name)
		label.has_modifiers = derive_name(&copy, derived);
	return append(events, &copy, label, name ? name : derived);
}

int kinperf_events_add_from(struct kinperf_events *events, const struct kinperf_events *from,
			    size_t index)
{
	struct kinperf_event event;

	if (index >= from->count)
		return -EINVAL;
	event = lkp_whole_event(from, index);
	return append(events, &event, from->labels[index], from->labels[index].name);
}

struct kinperf_events *lkp_events_copy(const struct kinperf_events *events)
{
	struct kinperf_events *copy = kinperf_events_new();

	for (size_t i = 0; copy && i < events->count; i++) {
		if (kinperf_events_add_from(copy, events, i)) {
			kinperf_events_free(copy);
			return NULL;
		}
	}
	return copy;
}

void kinperf_events_remove(struct kinperf_events *events, size_t index)
{
	size_t after;

	if (index >= events->count)
		return;
	after = --events->count - index;
	/* A leader's place goes to the next in its group, which must not join the group before. */
	if (after && !(events->array[index].flags & KINPERF_EVENT_GROUPED))
		events->array[index + 1].flags &= ~KINPERF_EVENT_GROUPED;
	free(events->labels[index].name);
	memmove(&events->array[index], &events->array[index + 1], after * sizeof(*events->array));
	memmove(&events->labels[index], &events->labels[index + 1],
		after * sizeof(*events->labels));
}

size_t kinperf_events_count(const struct kinperf_events *events)
{
	return events->count;
}

const char *kinperf_events_name(const struct kinperf_events *events, size_t index)
{
	return index < events->count ? events->labels[index].name : NULL;
}

bool kinperf_events_is_pinned(const struct kinperf_events *events, size_t index)
{
	return index < events->count && events->labels[index].pinned;
}

double kinperf_events_scale(const struct kinperf_events *events, size_t index, const char **unit)
{
	static const struct lkp_scale none;
	const struct lkp_scale *scale = index < events->count ? &events->labels[index].scale :
								&none;

	if (unit)
		*unit = scale->unit;
	return scale->factor ?: 1;
}

int kinperf_events_get(const struct kinperf_events *events, size_t index,
		       struct kinperf_event *event)
{
	if (index >= events->count)
		return -EINVAL;
	return lkp_copy_out(&lkp_event_shape, event, &events->array[index]);
}

int kinperf_events_set(struct kinperf_events *events, size_t index,
		       const struct kinperf_event *event)
{
	struct kinperf_event copy;
	int result;

	if (index >= events->count)
		return -EINVAL;
	result = lkp_copy_in(&lkp_event_shape, &copy, event, NULL);
	if (!result)
		store(events, index, &copy);
	return result;
}

struct kinperf_event *kinperf_events_at(const struct kinperf_events *events, size_t index)
{
	return index < events->count ? &events->array[index] : NULL;
}

int kinperf_events_restrict_to_user(struct kinperf_events *events)
{
	int changed = 0;

	for (size_t i = 0; i < events->count; i++) {
		struct kinperf_event *event = &events->array[i];
		struct lkp_label *label = &events->labels[i];

		if (label->filter_typed || event->flags & LKP_FILTERS ||
		    !lkp_event_is_generic(event))
			continue;
		if (kinperf_event_ignores_filters(event) && !event->sample_period)
			continue;
		event->flags |= KINPERF_EVENT_EXCLUDE_KERNEL;
		strcat(label->name, label->has_modifiers ? "u" : ":u");
		label->filter_typed = true;
		changed++;
	}
	return changed;
}
