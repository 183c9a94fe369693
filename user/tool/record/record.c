// SPDX-License-Identifier: GPL-2.0
/* kinperf record: move a family's records from its rings into a perf.data. */
#include <inttypes.h>

#include "commands.h"
#include "family/events.h"
#include "family/family.h"
#include "family/rings.h"
#include "run/run.h"
#include "util/clock.h"
#include "util/message.h"
#include "config.h"
#include "kernel_maps.h"
#include "user_maps.h"

/* Without MMAP records: often enough to find most processes still there. */
#define PROC_POLL_INTERVAL (50 * NSEC_PER_MSEC)
/* Otherwise only so that a slow recording reaches its file before kinperf can be killed. */
#define FLUSH_INTERVAL NSEC_PER_SEC

struct recorder {
	struct perf_data data;
	struct user_maps *maps;
	bool has_mmap_records;
	uint64_t last_time; /* of the records so far */
	uint64_t announced_losses;
};

static void take_sample(struct recorder *recorder, const struct kinperf_family *family,
			const struct kinperf_sample *sample)
{
	if (!recorder->has_mmap_records)
		user_maps_cover(recorder->maps, sample);
	perf_data_put_sample(&recorder->data, family, sample);
	recorder->last_time = sample->time;
}

static void take_other(struct recorder *recorder, const struct kinperf_family *family,
		       const struct perf_event_header *record)
{
	recorder->last_time = kinperf_record_time(record);
	if (record->type == KINPERF_RECORD_FAILURE)
		warn_of_failure(family, record);
	/* perf gives up at a type that it does not know. */
	if (record->type >= KINPERF_RECORD_MEMBER_BIRTH)
		return;
	if (record->type == PERF_RECORD_LOST)
		recorder->announced_losses += lost_count(record);
	perf_data_put_record(&recorder->data, record);
	user_maps_follow(recorder->maps, record);
}

static enum run_verdict drain(struct run *run)
{
	struct recorder *recorder = run->context;
	const struct perf_event_header *record;

	while ((record = family_next_record(run->family))) {
		if (record->type == PERF_RECORD_SAMPLE)
			take_sample(recorder, run->family, (const void *)record);
		else
			take_other(recorder, run->family, record);
	}
	return perf_data_flush(&recorder->data) ? RUN_CONTINUE : RUN_STOP;
}

static enum run_verdict tick(struct run *run)
{
	struct recorder *recorder = run->context;

	if (!recorder->has_mmap_records)
		user_maps_expire(recorder->maps);
	return drain(run);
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
	const struct recorder *recorder = run->context;

	result_file_publish(recorder->data.file);
	return RUN_CONTINUE;
}

static const struct run_hooks hooks = {
	.started = started,
	.attached = attached,
	.records = drain,
	.tick = tick,
	.failure = drain,
};

static bool samples_kernel(const struct record_config *config)
{
	for (size_t i = 0; i < kinperf_events_count(config->events); i++)
		if (!(events_get(config->events, i).flags & KINPERF_EVENT_EXCLUDE_KERNEL))
			return true;
	return false;
}

static void open_recording(struct recorder *recorder, const struct record_config *config,
			   const struct kinperf_family *family, char *const *argv)
{
	const struct perf_origin origin = {
		.events = config->events,
		.options = &config->options,
		.user_regs_mask = kinperf_layout(family)->user_regs_mask,
		.samples_kernel = samples_kernel(config),
		.argv = argv,
	};

	perf_data_open(&recorder->data, config->path, &origin);
	recorder->has_mmap_records = config->options.records & KINPERF_RECORDS_MMAP;
	recorder->maps = user_maps_new(&recorder->data, recorder->has_mmap_records);
	if (!recorder->has_mmap_records)
		print_warning("this kernel does not report new mappings, so they are read from "
			      "/proc/PID/maps; short-lived processes will have no symbols");
	if (origin.samples_kernel)
		kernel_maps_write(&recorder->data);
}

static void report_throttling(const struct kinperf_family *family)
{
	const uint64_t throttles = kinperf_throttles(family);

	if (throttles)
		print_warning("sampling was throttled %" PRIu64 " time%s, at %" PRIu64
			      " samples a second, so busy stretches are under-sampled; raise -c",
			      throttles, plural(throttles),
			      (uint64_t)module_info()->limits[KINPERF_LIMIT_SAMPLE_RATE]);
}

static void finish_recording(struct recorder *recorder, const struct run *run, bool quiet)
{
	struct perf_data *data = &recorder->data;
	const uint64_t lost = kinperf_lost_records(run->family);
	uint64_t size;

	/* A ring announces a loss with its next record, and there may have been none. */
	if (lost > recorder->announced_losses)
		perf_data_put_lost(data, lost - recorder->announced_losses, recorder->last_time);
	size = perf_data_finish(data);

	run_report(run);
	user_maps_report(recorder->maps);
	report_throttling(run->family);
	warn_of_lost_records(lost);
	if (lost && kinperf_nr_events(run->family) > 1)
		print_note(
			"samples are also lost when too many large ones are due at the same instant; if -m does not help, sample fewer events");
	if (!quiet && result_file_flush(data->file))
		print_note("%" PRIu64 " sample%s, %" PRIu64 " lost, %.3f MB in %s", data->samples,
			   plural(data->samples), lost, (double)size / 1e6,
			   result_file_path(data->file));
}

int record_main(int argc, char **argv)
{
	struct record_config config;
	struct recorder recorder = {};
	struct run run = { .target = &config.target, .hooks = &hooks, .context = &recorder };
	int status;

	record_config_parse(&config, argc, argv);
	run.family = family_create(config.events, &config.options);
	open_recording(&recorder, &config, run.family, argv);
	run.tick_ns = recorder.has_mmap_records ? FLUSH_INTERVAL : PROC_POLL_INTERVAL;

	status = run_target(&run);
	if (run.began)
		finish_recording(&recorder, &run, config.quiet);
	if (!result_file_close(recorder.data.file))
		status = EXIT_OWN_FAILURE;

	user_maps_free(recorder.maps);
	kinperf_close(run.family);
	record_config_free(&config);
	return status;
}
