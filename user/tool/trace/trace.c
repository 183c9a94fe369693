// SPDX-License-Identifier: GPL-2.0
/* kinperf trace: hand a family's births, execs and exits to lines of text, or to a timeline. */
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "commands.h"
#include "family/events.h"
#include "family/family.h"
#include "family/rings.h"
#include "run/run.h"
#include "util/array.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/output.h"
#include "lines.h"
#include "timeline.h"

#define DEFAULT_EVENTS "task-clock,context-switches,page-faults"
/* Less than any record, so that each is printed when it comes. */
#define EVERY_RECORD 8
#define OPTION_LOG_FD OPTION_LONG_ONLY

struct tracer {
	struct target target;
	struct kinperf_options options;
	const char *path;
	int log_fd; /* -1 for none */
	struct output output;
	struct lines lines;
	struct timeline *timeline; /* or NULL */
	uint64_t announced_losses;
	bool started;
};

static const struct option_spec specs[] = {
	{ 'e', "event", "EVENT,...", "what to count for each task" },
	{ 'j', "json-output", NULL, "print a JSON object a line" },
	{ 'o', "output", "FILE", "save a timeline for Perfetto; lines then need -j or --log-fd" },
	{ OPTION_LOG_FD, "log-fd", "FD", "print the lines to an open fd instead of stderr" },
	{ 'm', "mmap-pages", "PAGES", RING_OPTION_HELP },
	{},
};

static const struct foreign_option foreign[] = {
	{ 's', "summary", "use 'kinperf stat --per-comm'" },
	{},
};

static const struct command_syntax syntax = {
	.usage = "[OPTION...] [-p PID | -t TID | -G CGROUP] [--] [COMMAND [ARG...]]",
	.summary =
		"Print the births, execs and exits in a process tree, or save them as a timeline.",
	.foreign = foreign,
};

static void take_option(const struct given_option *option, void *context)
{
	struct tracer *tracer = context;

	switch (option->key) {
	case 'e':
		events_append(&tracer->lines.events, option->value);
		break;
	case 'j':
		tracer->lines.json = true;
		break;
	case 'o':
		tracer->path = option->value;
		break;
	case OPTION_LOG_FD:
		tracer->log_fd = (int)option_number(option, 0, INT_MAX);
		break;
	case 'm':
		tracer->options.ring_size = ring_size_of(option);
		break;
	}
}

static bool prints_lines(const struct tracer *tracer)
{
	return tracer->lines.json || tracer->log_fd >= 0 || !tracer->path;
}

static void parse(struct tracer *tracer, int argc, char **argv)
{
	const struct option_group groups[] = {
		{ specs, take_option, tracer },
		target_options(&tracer->target),
	};

	tracer->options = (struct kinperf_options){
		.flags = KINPERF_CREATE_OWN_COUNTS,
		.records = KINPERF_RECORDS_MEMBER,
		.ring_size = DEFAULT_RING_SIZE,
	};
	target_finish(&tracer->target,
		      parse_options(argc, argv, &syntax, groups, ARRAY_SIZE(groups)));
	if (!tracer->lines.events)
		events_append(&tracer->lines.events, DEFAULT_EVENTS);
	events_prepare(tracer->lines.events, NULL);
	if (prints_lines(tracer))
		tracer->options.watermark = EVERY_RECORD;
	target_shape_family(&tracer->target, &tracer->options);
}

static void put_lost(struct tracer *tracer, uint64_t count, uint64_t time)
{
	tracer->announced_losses += count;
	if (prints_lines(tracer))
		lines_put_lost(&tracer->lines, count, time);
	if (tracer->timeline)
		timeline_put_lost(tracer->timeline, count, time);
}

static void put_member(const struct run *run, const struct kinperf_member_record *record)
{
	struct tracer *tracer = run->context;
	const uint64_t end = run->end_ns;

	/* A tree that outlives the run could otherwise keep a slow reader busy for ever. */
	if (prints_lines(tracer) && (!end || kinperf_record_time(&record->header) <= end))
		lines_put_member(&tracer->lines, record);
	if (tracer->timeline)
		timeline_put_member(tracer->timeline, record);
}

static void take_record(const struct run *run, const struct perf_event_header *record)
{
	struct tracer *tracer = run->context;

	switch (record->type) {
	case KINPERF_RECORD_MEMBER_BIRTH:
	case KINPERF_RECORD_MEMBER_EXEC:
	case KINPERF_RECORD_MEMBER_EXIT:
		put_member(run, (const void *)record);
		break;
	case PERF_RECORD_LOST:
		put_lost(tracer, lost_count(record), kinperf_record_time(record));
		break;
	case KINPERF_RECORD_FAILURE:
		output_flush(&tracer->output);
		warn_of_failure(tracer->lines.family, record);
		break;
	}
}

static enum run_verdict flush(struct tracer *tracer)
{
	if (!output_flush(&tracer->output) ||
	    (tracer->timeline && !result_file_flush(timeline_file(tracer->timeline))))
		return RUN_STOP;
	return RUN_CONTINUE;
}

static enum run_verdict drain(struct run *run)
{
	const struct perf_event_header *record;

	while ((record = family_next_record(run->family)))
		take_record(run, record);
	return flush(run->context);
}

static enum run_verdict attached(struct run *run)
{
	const struct tracer *tracer = run->context;
	const uint64_t time = tracer->started ? now_ns() : tracer->lines.origin;

	if (!tracer->timeline)
		return RUN_CONTINUE;
	/* Members whose births are still in the rings would be taken for newcomers. */
	if (tracer->started && drain(run) == RUN_STOP)
		return RUN_STOP;
	timeline_add_members(tracer->timeline, time);
	return RUN_CONTINUE;
}

static enum run_verdict started(struct run *run)
{
	struct tracer *tracer = run->context;

	tracer->started = true;
	if (tracer->timeline)
		result_file_publish(timeline_file(tracer->timeline));
	if (prints_lines(tracer))
		lines_put_heading(&tracer->lines);
	return flush(tracer);
}

static const struct run_hooks hooks = {
	.started = started,
	.attached = attached,
	.records = drain,
	.failure = drain,
};

static void open_outputs(struct tracer *tracer, const struct run *run)
{
	if (tracer->log_fd >= 0)
		output_open_fd(&tracer->output, tracer->log_fd, "--log-fd");
	else if (prints_lines(tracer))
		output_open_fd(&tracer->output, STDERR_FILENO, "standard error");
	tracer->lines.file = tracer->output.file;
	tracer->lines.family = run->family;
	tracer->lines.origin = now_ns();
	if (tracer->path) {
		char *title = target_describe(&tracer->target);

		tracer->timeline = timeline_open(tracer->path, title, run, tracer->lines.origin);
		free(title);
	}
}

static void finish(struct tracer *tracer, const struct run *run)
{
	const uint64_t lost = kinperf_lost_records(run->family);
	uint64_t tasks = 0;
	bool whole;

	/* A ring announces a loss with its next record, and there may have been none. */
	if (lost > tracer->announced_losses)
		put_lost(tracer, lost - tracer->announced_losses, now_ns());
	if (tracer->timeline)
		tasks = timeline_finish(tracer->timeline);
	whole = flush(tracer) == RUN_CONTINUE;
	run_report(run);
	warn_of_lost_records(lost);
	if (whole && !prints_lines(tracer))
		print_note("%" PRIu64 " task%s in %s; open it in Perfetto or speedscope", tasks,
			   plural(tasks), result_file_path(timeline_file(tracer->timeline)));
}

int trace_main(int argc, char **argv)
{
	struct tracer tracer = { .log_fd = -1 };
	struct run run = { .target = &tracer.target, .hooks = &hooks, .context = &tracer };
	int status;

	parse(&tracer, argc, argv);
	run.family = family_create(tracer.lines.events, &tracer.options);
	open_outputs(&tracer, &run);

	status = run_target(&run);
	if (run.began)
		finish(&tracer, &run);
	if (tracer.timeline && !timeline_close(tracer.timeline))
		status = EXIT_OWN_FAILURE;
	if (!output_close(&tracer.output))
		status = EXIT_OWN_FAILURE;

	kinperf_close(run.family);
	kinperf_events_free(tracer.lines.events);
	target_free(&tracer.target);
	return status;
}
