// SPDX-License-Identifier: GPL-2.0
/* kinperf record: move a family's records from its rings into a recording. */
#include <inttypes.h>
#include <sys/param.h>

#include "commands.h"
#include "family/events.h"
#include "family/family.h"
#include "family/rings.h"
#include "run/run.h"
#include "util/clock.h"
#include "util/message.h"
#include "rate.h"
#include "recording.h"
#include "user_maps.h"
#include "waits.h"

/*
 * A new mapping wakes nobody, but its file is best found while its process lives. So the rings are
 * read often after a mapping, and less often the longer none has come. A file that stays the same and
 * outlives its processes does not count: a script maps those all the time.
 */
#define SHORTEST_TICK (10 * NSEC_PER_MSEC)
#define LONGEST_TICK (250 * NSEC_PER_MSEC)
/* Where mappings come from /proc, a process that is missed has no names at all. */
#define LONGEST_PROC_TICK (50 * NSEC_PER_MSEC)
/* So that a slow recording reaches its file before kinperf can be killed. */
#define FLUSH_INTERVAL NSEC_PER_SEC

struct recorder {
	struct recording recording;
	struct user_maps *maps;
	bool has_mmap_records;
	uint64_t longest_tick; /* 0 if the tick does not adapt */
	bool saw_newcomer; /* such a mapping or a cgroup's new member, since the last tick */
	uint64_t unflushed_ns;
	uint64_t last_time; /* of the records so far */
	uint64_t announced_losses;
};

static void take_sample(struct recorder *recorder, const struct kinperf_family *family,
			const struct kinperf_sample *sample)
{
	struct recording *recording = &recorder->recording;

	if (!recorder->has_mmap_records)
		user_maps_cover(recorder->maps, sample);
	if ((sample->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL)
		kernel_maps_mark(&recording->kernel, sample,
				 recording->data.sample_parts & KINPERF_SAMPLE_KERNEL_CHAIN);
	perf_data_put_sample(&recording->data, family, sample);
	recorder->last_time = sample->time;
}

static void take_other(struct recorder *recorder, const struct kinperf_family *family,
		       const struct perf_event_header *record)
{
	recorder->last_time = kinperf_record_time(record);
	if (record->type == PERF_RECORD_MMAP2)
		recorder->saw_newcomer |=
			perf_data_is_urgent(&recorder->recording.data, (const void *)record);
	else if (record->type == KINPERF_RECORD_MEMBER_BIRTH)
		recorder->saw_newcomer = true;
	else if (record->type == KINPERF_RECORD_FAILURE)
		warn_of_failure(family, record);
	else if (record->type == PERF_RECORD_LOST && !recorder->recording.data.drops_all)
		recorder->announced_losses += lost_count(record);
	/* perf gives up at a type that it does not know. */
	if (record->type < KINPERF_RECORD_MEMBER_BIRTH)
		perf_data_put_record(&recorder->recording.data, record);
	user_maps_follow(recorder->maps, record);
}

static void take_records(struct recorder *recorder, struct kinperf_family *family)
{
	const struct perf_event_header *record;

	while ((record = family_next_record(family))) {
		if (record->type == PERF_RECORD_SAMPLE)
			take_sample(recorder, family, (const void *)record);
		else
			take_other(recorder, family, record);
	}
}

static void flush(struct recorder *recorder)
{
	perf_data_flush(&recorder->recording.data, recorder->last_time);
	recorder->unflushed_ns = 0;
}

static enum run_verdict verdict(const struct recorder *recorder)
{
	return sink_has_failed(recorder->recording.sink) ? RUN_STOP : RUN_CONTINUE;
}

static enum run_verdict drain(struct run *run)
{
	struct recorder *recorder = run->context;

	take_records(recorder, run->family);
	flush(recorder);
	return verdict(recorder);
}

static enum run_verdict tick(struct run *run)
{
	struct recorder *recorder = run->context;

	if (!recorder->has_mmap_records)
		user_maps_expire(recorder->maps);
	take_records(recorder, run->family);
	recorder->unflushed_ns += run->tick_ns;
	if (recorder->unflushed_ns >= FLUSH_INTERVAL ||
	    perf_data_has_mappings(&recorder->recording.data))
		flush(recorder);
	if (recorder->longest_tick)
		run->tick_ns = recorder->saw_newcomer ?
				       SHORTEST_TICK :
				       MIN(run->tick_ns * 3 / 2, recorder->longest_tick);
	recorder->saw_newcomer = false;
	return verdict(recorder);
}

static enum run_verdict attached(struct run *run)
{
	struct recorder *recorder = run->context;

	/* Dated before all that is still in the rings, which has the new members' first samples. */
	user_maps_add_members(recorder->maps, run->family, recorder->last_time);
	return RUN_CONTINUE;
}

static enum run_verdict started(struct run *run)
{
	struct recorder *recorder = run->context;

	sink_publish(recorder->recording.sink);
	return drain(run);
}

/* The main thread gets here only by RUN_STOP, when the output has failed. */
static void disabling(struct run *run)
{
	const struct recording *recording = &((struct recorder *)run->context)->recording;

	if (events_find_resource(recording->origin.events, KINPERF_RESOURCE_OFFCPU_TIME) >= 0)
		waits_sample_unfinished(run->family, recording->sink);
}

static const struct run_hooks hooks = {
	.started = started,
	.attached = attached,
	.records = drain,
	.tick = tick,
	.failure = drain,
	.disabling = disabling,
};

static void follow_mappings(struct recorder *recorder, struct run *run,
			    const struct record_config *config)
{
	recorder->maps = user_maps_new(&recorder->recording.data, config->options.records);
	recorder->has_mmap_records = config->options.records & KINPERF_RECORDS_MMAP;
	if (!recorder->has_mmap_records) {
		print_warning("this kernel does not report new mappings, so they are read from "
			      "/proc/PID/maps; short-lived processes will have no symbols");
		run->tick_ns = LONGEST_PROC_TICK;
		return;
	}
	if (config->target.cgroup)
		recorder->longest_tick = LONGEST_PROC_TICK;
	else if (config->build_ids)
		recorder->longest_tick = LONGEST_TICK;
	run->tick_ns = recorder->longest_tick ? SHORTEST_TICK : FLUSH_INTERVAL;
}

static void report_losses(const struct kinperf_family *family, uint64_t dropped)
{
	const uint64_t lost = kinperf_lost_records(family);

	if (family_status(family).flags & KINPERF_STATUS_MISSED_MAPPINGS)
		print_warning(
			"the kernel hid some new mappings, so some samples have no symbols; see "
			"that /sys/kernel/debug/kprobes/enabled is 1, and on PREEMPT_RT that the "
			"function tracer is off");
	warn_of_lost_records(lost);
	if (lost && kinperf_nr_events(family) > 1)
		print_note("samples are also lost when too many large ones are due at the same "
			   "instant; if larger rings do not help, sample fewer events");
	if (dropped)
		print_warning("dropped %" PRIu64 " record%s, as the output did not keep up; write "
			      "to a faster disk or reader, or sample less often",
			      dropped, plural(dropped));
}

static void finish(struct recorder *recorder, const struct run *run)
{
	const uint64_t lost = kinperf_lost_records(run->family);

	/* A ring announces a loss with its next record, and there may have been none. */
	perf_data_finish(&recorder->recording.data, lost - MIN(lost, recorder->announced_losses),
			 recorder->last_time);
	recording_complete(&recorder->recording);
	run_report(run);
	user_maps_report(recorder->maps);
	rate_report_throttling(run->family);
	report_losses(run->family, recorder->recording.data.dropped);
}

static void print_closing_line(const struct recording *recording, uint64_t lost)
{
	const struct perf_data *data = &recording->data;

	print_note("%" PRIu64 " sample%s, %" PRIu64 " lost, %.3f MB in %s", data->samples,
		   plural(data->samples), lost + data->dropped,
		   (double)sink_size(recording->sink) / 1e6, sink_name(recording->sink));
}

int record_main(int argc, char **argv)
{
	struct record_config config;
	struct recorder recorder = {};
	struct recording *const recording = &recorder.recording;
	struct run run = { .target = &config.target, .hooks = &hooks, .context = &recorder };
	int status;

	record_config_parse(&config, argc, argv);
	recording_prepare(recording, &config);
	run.family = family_create(config.events, &config.options);
	recording_open(recording, &config, run.family, argv);
	follow_mappings(&recorder, &run, &config);

	status = run_target(&run);
	if (run.began)
		finish(&recorder, &run);
	recording_end(recording);
	if (run.began && !config.quiet && !sink_has_failed(recording->sink))
		print_closing_line(recording, kinperf_lost_records(run.family));
	if (!sink_close(recording->sink))
		status = EXIT_OWN_FAILURE;

	user_maps_free(recorder.maps);
	kinperf_close(run.family);
	record_config_free(&config);
	return status;
}
