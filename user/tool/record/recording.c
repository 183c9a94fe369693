// SPDX-License-Identifier: GPL-2.0
#include "recording.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "family/events.h"
#include "run/interrupt.h"
#include "util/alloc.h"
#include "util/message.h"
#include "cache.h"
#include "kernel_files.h"
#include "perf_config.h"

#define MIN_BACKLOG_LIMIT (UINT64_C(32) << 20)
/* Waits are counted in steps, so that a pause of the whole machine uses up only one. */
#define STEP_US 5000
#define PATIENCE_STEPS 1000

struct patience {
	uint64_t progress;
	unsigned int idle_steps;
};

/* Returns its absolute path, or NULL if there is none. */
static char *prepare_cache(const char *given)
{
	char *path = given ? xstrdup(given) : perf_config_cache_directory(), *absolute = NULL;

	/* That is how perf's configuration switches the cache off. */
	if (strcmp(path, "/dev/null") != 0) {
		int error = *path ? cache_prepare(path) : ENOENT;

		absolute = error ? NULL : realpath(path, NULL);
		if (!absolute)
			print_warning(
				"cannot write the build-id cache '%s': %s, so a program that is "
				"rebuilt will lose its names; give --buildid-dir or -N",
				path, strerror(error ?: errno));
	}
	free(path);
	return absolute;
}

void recording_prepare(struct recording *recording, const struct record_config *config)
{
	if (config->fills_cache)
		recording->cache = prepare_cache(config->cache);
	if (recording->cache)
		recording->copies = copies_new(recording->cache);
	if (config->build_ids)
		recording->finder = finder_start(recording->copies);
}

static bool samples_kernel(const struct record_config *config)
{
	for (size_t i = 0; i < kinperf_events_count(config->events); i++)
		if (!(events_get(config->events, i).flags & KINPERF_EVENT_EXCLUDE_KERNEL))
			return true;
	return false;
}

static uint32_t count_words_to_keep(const struct record_config *config, char *const *argv)
{
	uint32_t count = 0;

	if (config->no_argv && config->target.command)
		return config->target.command + 1 - argv;
	while (argv[count])
		count++;
	return count;
}

void recording_open(struct recording *recording, const struct record_config *config,
		    const struct kinperf_family *family, char *const *argv)
{
	const struct kinperf_mapping *layout = kinperf_layout(family);
	struct perf_origin *origin = &recording->origin;

	*origin = (struct perf_origin){
		.events = config->events,
		.options = &config->options,
		.user_regs_mask = layout->user_regs_mask,
		.argv = argv,
		.argc = count_words_to_keep(config, argv),
		.compression_level = config->compression_level,
	};
	machine_describe(&origin->machine);
	if (samples_kernel(config))
		kernel_maps_read(&recording->kernel, config->build_ids);
	origin->kernel_ids = recording->kernel_ids =
		kernel_files_ids(&recording->kernel, config->build_ids, &origin->nr_kernel_ids);

	recording->sink = sink_open(config->path, origin);
	if (recording->finder)
		recording->lookups = lookups_start(recording->finder);
	/* One pass can move all of the rings there. */
	perf_data_start(&recording->data, recording->sink, recording->lookups, origin,
			MAX(MIN_BACKLOG_LIMIT, 2 * layout->nr_cpus * layout->ring_size));
	kernel_maps_write(&recording->kernel, &recording->data);
}

/* Sleep for a step. False once @progress has stood still for too many steps that were @counted. */
static bool wait_a_step(struct patience *patience, uint64_t progress, bool counted)
{
	usleep(STEP_US);
	patience->idle_steps = progress == patience->progress ? patience->idle_steps + counted : 0;
	patience->progress = progress;
	return patience->idle_steps < PATIENCE_STEPS;
}

static void wait_for_lookups(struct lookups *lookups)
{
	struct patience patience = {};

	while (!lookups_are_idle(lookups))
		if (!wait_a_step(&patience, 0, interrupt_last()))
			lookups_set_pace(lookups, LOOKUPS_CANCELLED);
}

static bool wait_for_output(const struct recording *recording)
{
	struct patience patience = {};

	while (backlog_cost(recording->data.backlog))
		if (!wait_a_step(&patience, sink_size(recording->sink), interrupt_last()))
			return false;
	return true;
}

static void wait_for_copies(const struct copies *copies)
{
	struct patience patience = {};

	while (!copies_are_done(copies) && wait_a_step(&patience, copies_progress(copies), true))
		;
}

void recording_complete(struct recording *recording)
{
	const struct perf_data *data = &recording->data;
	struct perf_outcome outcome = {
		.sample_times = { data->sample_times[0], data->sample_times[1] },
	};

	if (recording->lookups) {
		wait_for_lookups(recording->lookups);
		outcome.programs = lookups_programs(recording->lookups, &outcome.nr_programs);
	}
	if (!wait_for_output(recording))
		die("gave up on %s, which takes no more, so the recording ends early; "
		    "check its reader or its disk",
		    sink_name(recording->sink));
	sink_finish(recording->sink, outcome);
	if (recording->cache) {
		kernel_files_cache(&recording->kernel, recording->cache);
		wait_for_copies(recording->copies);
	}
}

void recording_end(struct recording *recording)
{
	perf_data_end(&recording->data);
	if (recording->finder) {
		lookups_end(recording->lookups);
		finder_end(recording->finder);
	}
	if (recording->copies)
		copies_end(recording->copies);
	free(recording->cache);
	free(recording->kernel_ids);
	kernel_maps_free(&recording->kernel);
}
