// SPDX-License-Identifier: GPL-2.0
#include "perf_features.h"

#include <string.h>
#include <unistd.h>

#include "newer_perf.h"
#include "family/events.h"
#include "util/clock.h"
#include "util/message.h"

#define MISC_BUILD_ID_SIZE (1U << 15) /* the entry gives the length of its id */
#define CLOCK_DATA_VERSION 1
#define COMPRESSION_VERSION 0
#define COMPRESSION_ZSTD 1

struct builder {
	FILE *stream;
	const struct perf_origin *origin;
	const struct perf_outcome *outcome;
};

static void put_u32(FILE *stream, uint32_t value)
{
	fwrite(&value, sizeof(value), 1, stream);
}

void put_u64(FILE *stream, uint64_t value)
{
	fwrite(&value, sizeof(value), 1, stream);
}

void put_zeros(FILE *stream, size_t count)
{
	while (count--)
		fputc(0, stream);
}

static void put_string(FILE *stream, const char *text)
{
	const size_t length = strlen(text);
	const size_t padding = WORD - length % WORD;

	put_u32(stream, length + padding);
	fputs(text, stream);
	put_zeros(stream, padding);
}

static void describe_sample_parts(struct perf_event_attr *attr, const struct perf_origin *origin)
{
	const uint32_t parts = origin->options->sample_parts;

	if (parts) {
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
		attr->exclude_callchain_kernel = !(parts & KINPERF_SAMPLE_KERNEL_CHAIN);
		attr->exclude_callchain_user = !(parts & KINPERF_SAMPLE_USER_CHAIN);
	}
	if (parts & KINPERF_SAMPLE_USER_STACK) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user = origin->user_regs_mask;
		attr->sample_stack_user = origin->options->stack_size;
	}
}

/*
 * Off-CPU time has no type in perf, which takes the event's name from the file. It is written as
 * context-switches, which a recording never has otherwise. As a clock, 'perf diff' would pair it
 * with CPU time. As bpf-output, the type of perf's own, it would promise BPF's data in each sample.
 */
static struct kinperf_event as_perf_event(struct kinperf_event event)
{
	if (event.type == KINPERF_TYPE_RESOURCE) {
		event.type = PERF_TYPE_SOFTWARE;
		event.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
	}
	return event;
}

void put_attr(FILE *stream, const struct perf_origin *origin, size_t event, uint32_t size)
{
	const struct kinperf_event described = as_perf_event(events_get(origin->events, event));
	/* An old header's struct is shorter than a pipe's. */
	union {
		char bytes[PERF_ATTR_SIZE_VER7];
		struct perf_event_attr attr;
	} room = {};
	struct perf_event_attr *attr = &room.attr;
	struct kinperf_error error;

	attr->size = size;
	/* Without the options: the file has more kinds of records than the family may write. */
	if (kinperf_event_to_attr(&described, NULL, attr, &error))
		die("%s", error.message);
	/* The library leaves it out for switches, of which perf would then count none. */
	attr->exclude_kernel = !!(described.flags & KINPERF_EVENT_EXCLUDE_KERNEL);
	attr->inherit = origin->options->follow != KINPERF_FOLLOW_NONE;
	/* Records that belong to no event are the first one's, to perf. */
	if (event == 0)
		attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 1;
	describe_sample_parts(attr, origin);
	fwrite(attr, size, 1, stream);
}

void put_build_id(FILE *stream, const struct named_build_id *file, uint32_t type)
{
	struct {
		struct perf_event_header header;
		uint32_t pid;
		uint8_t id[BUILD_ID_MAX_SIZE];
		uint8_t id_size;
		uint8_t reserved[3];
	} entry = { .header.type = type, .pid = HOST_PID, .id_size = file->id.size };
	const size_t size = sizeof(entry) + strlen(file->name);
	const size_t padding = WORD - size % WORD;

	entry.header.size = size + padding;
	entry.header.misc = MISC_BUILD_ID_SIZE |
			    (file->in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
	memcpy(entry.id, file->id.bytes, sizeof(entry.id));
	fwrite(&entry, sizeof(entry), 1, stream);
	fputs(file->name, stream);
	put_zeros(stream, padding);
}

static void put_build_ids(const struct builder *builder)
{
	for (size_t i = 0; i < builder->origin->nr_kernel_ids; i++)
		put_build_id(builder->stream, &builder->origin->kernel_ids[i], 0);
	for (size_t i = 0; i < builder->outcome->nr_programs; i++)
		put_build_id(builder->stream, &builder->outcome->programs[i], 0);
}

static void put_hostname(const struct builder *builder)
{
	put_string(builder->stream, builder->origin->machine.system.nodename);
}

static void put_release(const struct builder *builder)
{
	put_string(builder->stream, builder->origin->machine.system.release);
}

static void put_version(const struct builder *builder)
{
	char version[64];

	snprintf(version, sizeof(version), "kinperf %s", kinperf_version());
	put_string(builder->stream, version);
}

static void put_architecture(const struct builder *builder)
{
	put_string(builder->stream, builder->origin->machine.system.machine);
}

static void put_cpu_counts(const struct builder *builder)
{
	put_u32(builder->stream, builder->origin->machine.nr_cpus);
	put_u32(builder->stream, builder->origin->machine.nr_online_cpus);
}

static void put_cpu_name(const struct builder *builder)
{
	put_string(builder->stream, builder->origin->machine.cpu_name);
}

static void put_cpu_id(const struct builder *builder)
{
	put_string(builder->stream, builder->origin->machine.cpu_id);
}

static void put_command_line(const struct builder *builder)
{
	char *const *argv = builder->origin->argv;
	const uint32_t count = builder->origin->argc;

	put_u32(builder->stream, count + 1);
	put_string(builder->stream, "kinperf");
	for (uint32_t i = 0; i < count; i++)
		put_string(builder->stream, argv[i]);
}

static void put_event_names(const struct builder *builder)
{
	const size_t nr_events = kinperf_events_count(builder->origin->events);

	put_u32(builder->stream, nr_events);
	put_u32(builder->stream, FILE_ATTR_SIZE);
	for (size_t i = 0; i < nr_events; i++) {
		put_attr(builder->stream, builder->origin, i, FILE_ATTR_SIZE);
		put_u32(builder->stream, 1); /* ids */
		put_string(builder->stream, kinperf_events_name(builder->origin->events, i));
		put_u64(builder->stream, i + 1);
	}
}

static void put_sample_times(const struct builder *builder)
{
	put_u64(builder->stream, builder->outcome->sample_times[0]);
	put_u64(builder->stream, builder->outcome->sample_times[1]);
}

static void put_clock_resolution(const struct builder *builder)
{
	struct timespec resolution;

	clock_getres(CLOCK_MONOTONIC, &resolution);
	put_u64(builder->stream, resolution.tv_nsec);
}

static void put_compression(const struct builder *builder)
{
	put_u32(builder->stream, COMPRESSION_VERSION);
	put_u32(builder->stream, COMPRESSION_ZSTD);
	put_u32(builder->stream, builder->origin->compression_level);
	put_u32(builder->stream, builder->outcome->compression_ratio);
	/* With room to spare, so that a reader's buffer is never just full. */
	put_u32(builder->stream, 2 * MAX_UNCOMPRESSED_SIZE);
}

/* One moment on both clocks, for 'perf script -F +tod'. */
static void put_clock_reference(const struct builder *builder)
{
	put_u32(builder->stream, CLOCK_DATA_VERSION);
	put_u32(builder->stream, CLOCK_MONOTONIC);
	put_u64(builder->stream, builder->origin->machine.wall_time);
	put_u64(builder->stream, builder->origin->machine.record_time);
}

static void (*const writers[FEATURE_LIMIT])(const struct builder *builder) = {
	[FEATURE_BUILD_ID] = put_build_ids,	  [FEATURE_HOSTNAME] = put_hostname,
	[FEATURE_OSRELEASE] = put_release,	  [FEATURE_VERSION] = put_version,
	[FEATURE_ARCH] = put_architecture,	  [FEATURE_NRCPUS] = put_cpu_counts,
	[FEATURE_CPUDESC] = put_cpu_name,	  [FEATURE_CPUID] = put_cpu_id,
	[FEATURE_CMDLINE] = put_command_line,	  [FEATURE_EVENT_DESC] = put_event_names,
	[FEATURE_SAMPLE_TIME] = put_sample_times, [FEATURE_CLOCKID] = put_clock_resolution,
	[FEATURE_COMPRESSED] = put_compression,	  [FEATURE_CLOCK_DATA] = put_clock_reference,
};

uint64_t perf_features_of(const struct perf_origin *origin)
{
	uint64_t features = 0;

	for (enum perf_feature feature = 0; feature < FEATURE_LIMIT; feature++)
		if (writers[feature] &&
		    (feature != FEATURE_COMPRESSED || origin->compression_level))
			features |= FEATURE_BIT(feature);
	return features;
}

void put_feature(FILE *stream, enum perf_feature feature, const struct perf_origin *origin,
		 const struct perf_outcome *outcome)
{
	writers[feature](&(struct builder){ stream, origin, outcome });
}
