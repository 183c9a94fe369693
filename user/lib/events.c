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
}

struct kinperf_event lkp_whole_event(const struct kinperf_events *events, size_t index)
{
	struct kinperf_event whole = events->array[index];

	whole.size = sizeof(whole);
	return whole;
}

/* The text that the parser would turn into this event, but for its sample period. */
static void derive_name(const struct kinperf_event *event, char name[LKP_NAME_SIZE])
{
	const uint32_t filters = event->flags & LKP_FILTERS;

	lkp_describe_event(event, name);
	if (event->config1 || event->config2)
		sprintf(name + strlen(name), "/config1=%#llx,config2=%#llx/", event->config1,
			event->config2);
	if (filters == KINPERF_EVENT_EXCLUDE_KERNEL)
		strcat(name, ":u");
	if (filters == KINPERF_EVENT_EXCLUDE_USER)
		strcat(name, ":k");
}

int kinperf_events_add(struct kinperf_events *events, const struct kinperf_event *event,
		       const char *name)
{
	/* @event may be in this list, which is about to move. */
	struct kinperf_event copy;
	int result = lkp_copy_in(&lkp_event_shape, &copy, event, NULL);
	char derived[LKP_NAME_SIZE], *own_name;

	if (result)
		return result;
	if (!name) {
		derive_name(&copy, derived);
		name = derived;
	}
	if (events->count == events->capacity && grow(events))
		return -ENOMEM;
	own_name = malloc(strlen(name) + sizeof(":u"));
	if (!own_name)
		return -ENOMEM;
	strcpy(own_name, name);
	store(events, events->count, &copy);
	events->labels[events->count++] = (struct lkp_label){ .name = own_name };
	return 0;
}

struct kinperf_events *lkp_events_copy(const struct kinperf_events *events)
{
	struct kinperf_events *copy = kinperf_events_new();

	for (size_t i = 0; copy && i < events->count; i++) {
		const struct kinperf_event event = lkp_whole_event(events, i);

		if (kinperf_events_add(copy, &event, events->labels[i].name)) {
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
