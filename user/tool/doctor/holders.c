// SPDX-License-Identifier: GPL-2.0
#include "holders.h"

#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/array.h"
#include "util/compare.h"
#include "util/proc.h"
#include "report.h"

#define MAX_NAMED 4

struct holders {
	struct kinperf_holder all[KINPERF_MAX_HOLDERS];
	size_t count;
};

static int collect(const struct kinperf_holder *holder, void *context)
{
	struct holders *holders = context;

	/* Doctor's own trials may still be on their way out. */
	if (holder->pid != (uint32_t)getpid())
		holders->all[holders->count++] = *holder;
	return 0;
}

static bool is_hidden(const struct kinperf_holder *holder)
{
	return holder->flags & KINPERF_HOLDER_HIDDEN;
}

/* By counter, and within one the hidden last. */
static int compare_holders(const void *left, const void *right)
{
	const struct kinperf_holder *a = left, *b = right;
	int order = compare_numbers(a->counter, b->counter);

	order = order ?: is_hidden(a) - is_hidden(b);
	order = order ?: compare_numbers(a->uid, b->uid);
	return order ?: compare_numbers(a->pid, b->pid);
}

static void put_event(FILE *line, const struct kinperf_holder *holder)
{
	const struct kinperf_event event = {
		.size = sizeof(event),
		.type = holder->type,
		.flags = holder->event_flags & ~(KINPERF_EVENT_FREQUENCY | KINPERF_EVENT_GROUPED),
		.config = holder->config[0],
		.config1 = holder->config[1],
		.config2 = holder->config[2],
	};
	struct kinperf_events *events = must_have(kinperf_events_new());

	if (kinperf_events_add(events, &event, NULL) < 0)
		out_of_memory();
	fprintf(line, "%s%s", holder->sample_period ? "the sampler of " : "",
		kinperf_events_name(events, 0));
	kinperf_events_free(events);
}

static void put_owner(FILE *line, const struct kinperf_holder *holder)
{
	const struct passwd *user = getpwuid(holder->uid);
	char *name = process_name_from_proc(holder->pid);

	if (user)
		fputs(user->pw_name, line);
	else
		fprintf(line, "user %" PRIu32, holder->uid);
	if (holder->pid)
		fprintf(line, ", pid %" PRIu32, holder->pid);
	if (name)
		fprintf(line, " '%s'", name);
	free(name);
}

static void put_owners(FILE *line, const struct kinperf_holder *holders, size_t count)
{
	size_t named = 0, i;

	for (i = 0; i < count && !is_hidden(&holders[i]); i++) {
		if (i && !compare_holders(&holders[i - 1], &holders[i]))
			continue;
		if (++named > MAX_NAMED)
			continue;
		fputs(i ? "; " : "", line);
		put_owner(line, &holders[i]);
	}
	if (named > MAX_NAMED)
		fprintf(line, "; %zu more", named - MAX_NAMED);
	if (i < count)
		fprintf(line, "%sanother user, whom 'sudo kinperf doctor' names", i ? "; " : "");
}

static void report_counter(const struct kinperf_holder *holders, size_t count)
{
	static const char *const claims[] = {
		[KINPERF_CLAIM_PINNED] = "is pinned",
		[KINPERF_CLAIM_FLEXIBLE] = "has a counter until a pinned event needs it",
		[KINPERF_CLAIM_TURNS] = "takes turns",
	};
	size_t size;
	char *text;
	FILE *line = xopen_memstream(&text, &size);

	if (is_hidden(holders))
		fputs("an event", line);
	else
		put_event(line, holders);
	fprintf(line, " %s, for ",
		holders->claim < ARRAY_SIZE(claims) ? claims[holders->claim] : "has a counter");
	put_owners(line, holders, count);
	xclose_memstream(line);
	report(FINE, "counter", "%s", text);
	free(text);
}

void report_holders(void)
{
	struct holders *holders = xcalloc(1, sizeof(*holders));
	const struct kinperf_holder *all = holders->all;
	struct kinperf_error error;
	const int result = kinperf_list_holders(collect, holders, &error);

	qsort(holders->all, holders->count, sizeof(*all), compare_holders);
	for (size_t first = 0, end = 0; first < holders->count; first = end) {
		while (end < holders->count && all[end].counter == all[first].counter)
			end++;
		report_counter(all + first, end - first);
	}
	if (result)
		report_error(IMPAIRED, "counter", &error);
	free(holders);
}
