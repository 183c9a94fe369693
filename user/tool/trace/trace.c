// SPDX-License-Identifier: GPL-2.0
/* kinperf trace: hand a family's births, execs and exits to lines of text, or to a timeline. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "commands.h"
#include "family/events.h"
#include "family/family.h"
#include "family/rings.h"
#include "run/run.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/output.h"
#include "config.h"
#include "lines.h"
#include "timeline.h"

#define MEMORY_INTERVAL (20 * NSEC_PER_MSEC)

struct tracer {
	struct trace_config config;
	struct history *history;
	struct output output;
	struct lines lines;
	struct timeline *timeline; /* or NULL */
	uint64_t announced_losses;
	uint64_t memory_seen_at;
	bool started;
};

static void put_lost(struct tracer *tracer, uint64_t count, uint64_t time)
{
	history_release(tracer->history);
	tracer->announced_losses += count;
	if (trace_prints_lines(&tracer->config))
		lines_put_lost(&tracer->lines, count, time);
	if (tracer->timeline)
		timeline_put_lost(tracer->timeline, count, time);
}

static void put_member(const struct kinperf_member_record *record, void *context)
{
	const struct run *run = context;
	struct tracer *tracer = run->context;
	const uint64_t end = run->end_ns;

	/* A tree that outlives the run could otherwise keep a slow reader busy for ever. */
	if (trace_prints_lines(&tracer->config) &&
	    (!end || kinperf_record_time(&record->header) <= end))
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
		history_take_member(tracer->history, (const void *)record);
		break;
	case KINPERF_RECORD_ARGUMENTS:
		history_take_arguments(tracer->history, (const void *)record);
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

	/* Members whose births are still in the rings would be taken for newcomers. */
	if (tracer->started && drain(run) == RUN_STOP)
		return RUN_STOP;
	if (tracer->timeline)
		timeline_add_members(tracer->timeline, time);
	history_add_members(tracer->history);
	return RUN_CONTINUE;
}

static enum run_verdict started(struct run *run)
{
	struct tracer *tracer = run->context;

	tracer->started = true;
	if (tracer->timeline)
		result_file_publish(timeline_file(tracer->timeline));
	if (trace_prints_lines(&tracer->config))
		lines_put_heading(&tracer->lines);
	return flush(tracer);
}

/* Each stretch is drawn at its peak, so that none is missed however short it was. */
static void put_memory(struct tracer *tracer, const struct run *run)
{
	const uint64_t since = tracer->memory_seen_at ?: run->start_ns + run->target->delay_ns;
	uint64_t peak;

	tracer->memory_seen_at = now_ns();
	if (!kinperf_take_peak(run->family, &peak))
		timeline_put_memory(tracer->timeline, peak, MIN(since, tracer->memory_seen_at));
}

static enum run_verdict tick(struct run *run)
{
	put_memory(run->context, run);
	return flush(run->context);
}

static const struct run_hooks hooks = {
	.started = started,
	.attached = attached,
	.records = drain,
	.failure = drain,
	.tick = tick,
};

static bool has_level(const struct kinperf_events *events)
{
	return events_find_resource(events, KINPERF_RESOURCE_RSS) >= 0 ||
	       events_find_resource(events, KINPERF_RESOURCE_PEAK_RSS) >= 0;
}

static char *title_of(const struct tracer *tracer)
{
	const struct target *target = &tracer->config.target;

	if (tracer->config.hides_arguments && !target_is_running(target))
		return xasprintf("'%s'", target->command[0]);
	return target_describe(target);
}

static void open_outputs(struct tracer *tracer, struct run *run)
{
	if (tracer->config.log_fd >= 0)
		output_open_fd(&tracer->output, tracer->config.log_fd, "--log-fd");
	else if (trace_prints_lines(&tracer->config))
		output_open_fd(&tracer->output, STDERR_FILENO, "standard error");
	tracer->lines = (struct lines){
		.file = tracer->output.file,
		.fd = tracer->output.fd,
		.config = &tracer->config,
		.family = run->family,
		.history = tracer->history,
		.origin = now_ns(),
	};
	if (tracer->config.path) {
		char *title = title_of(tracer);

		tracer->timeline = timeline_open(tracer->config.path, title, run, tracer->history,
						 tracer->lines.origin);
		free(title);
		if (has_level(tracer->config.events))
			run->tick_ns = MEMORY_INTERVAL;
	}
}

static void finish(struct tracer *tracer, const struct run *run)
{
	const uint64_t lost = kinperf_lost_records(run->family);
	uint64_t tasks = 0;
	bool whole;

	history_release(tracer->history);
	/* A ring announces a loss with its next record, and there may have been none. */
	if (lost > tracer->announced_losses)
		put_lost(tracer, lost - tracer->announced_losses, now_ns());
	if (run->tick_ns) {
		put_memory(tracer, run);
		timeline_put_memory(tracer->timeline, family_status(run->family).rss, now_ns());
	}
	if (tracer->timeline)
		tasks = timeline_finish(tracer->timeline);
	whole = flush(tracer) == RUN_CONTINUE;
	run_report(run);
	warn_of_lost_records(lost);
	if (whole && !trace_prints_lines(&tracer->config))
		print_note("%" PRIu64 " task%s in %s; open it in Perfetto or speedscope", tasks,
			   plural(tasks), result_file_path(timeline_file(tracer->timeline)));
}

int trace_main(int argc, char **argv)
{
	struct tracer tracer = {};
	struct run run = { .target = &tracer.config.target, .hooks = &hooks, .context = &tracer };
	int status;

	trace_config_parse(&tracer.config, argc, argv);
	run.family = family_create(tracer.config.events, &tracer.config.options);
	tracer.history = history_new(run.family, put_member, &run);
	open_outputs(&tracer, &run);

	status = run_target(&run);
	if (run.began)
		finish(&tracer, &run);
	if (tracer.timeline && !timeline_close(tracer.timeline))
		status = EXIT_OWN_FAILURE;
	if (!output_close(&tracer.output))
		status = EXIT_OWN_FAILURE;

	history_free(tracer.history);
	kinperf_close(run.family);
	trace_config_free(&tracer.config);
	return status;
}
