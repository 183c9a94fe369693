// SPDX-License-Identifier: GPL-2.0
#include "usage.h"

#include "family/family.h"
#include "util/clock.h"
#include "util/message.h"

/* The two accounts treat interrupts and stolen time differently, so they never quite agree. */
#define SLACK_PERCENT 5
#define SLACK_NS (2 * NSEC_PER_MSEC)

static uint64_t timeval_ns(struct timeval time)
{
	return time.tv_sec * NSEC_PER_SEC + time.tv_usec * NSEC_PER_USEC;
}

static bool covers_other_work(const struct run *run, uint64_t usage, uint64_t cpu_time)
{
	const struct target *target = run->target;
	const struct kinperf_status status = family_status(run->family);

	if (run->was_paused || run->stopped)
		return true;
	if (target->no_inherit || target->scope != KINPERF_SCOPE_TREE)
		return true;
	if (status.members || status.left_tasks || status.lost_tasks)
		return true;
	/* Only its time gives away a child that has ended without being waited for. */
	return status.born && cpu_time > usage + usage / 100 * SLACK_PERCENT + SLACK_NS;
}

void usage_fill(struct sheet *sheet, const struct run *run, uint64_t cpu_time)
{
	const uint64_t user = timeval_ns(run->usage.ru_utime);
	const uint64_t system = timeval_ns(run->usage.ru_stime);

	sheet->has_usage = run->has_usage;
	sheet->user_time.value = user;
	sheet->system_time.value = system;
	sheet->usage_differs = run->has_usage && covers_other_work(run, user + system, cpu_time);
	sheet->cpu_time = cpu_time;
}

static void warn(const struct selection *selection, const char *text)
{
	for (size_t i = 0; i < selection->nr_events; i++) {
		const struct selected_event *selected = &selection->events[i];

		if (selected->source == SOURCE_TOOL &&
		    selected->event.config != KINPERF_TOOL_DURATION_TIME)
			print_warning("'%s' %s", selected->name, text);
	}
}

void usage_warn_if_unknown(const struct selection *selection, const struct stat_config *config)
{
	if (config->interval_ns || target_is_running(&config->target))
		warn(selection,
		     "is known only for the whole of a COMMAND; with -I, -p, -t or -G use task-clock");
}

void usage_warn_of_difference(const struct selection *selection)
{
	warn(selection,
	     "covers the whole lives of the command and the children that it waited for, "
	     "which is not what the other events cover; use task-clock");
}
