// SPDX-License-Identifier: GPL-2.0
/* The format is in the kernel's tools/perf/Documentation/perf.data-file-format.txt. */
#include "perf_head.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "family/events.h"
#include "util/alloc.h"
#include "util/array.h"
#include "util/clock.h"
#include "util/message.h"
#include "kernel_maps.h"

#define PERF_MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" */
/* The shortest attribute with all that is set here, so that an old perf reads it too. */
#define ATTR_SIZE PERF_ATTR_SIZE_VER5
#define MISC_BUILD_ID_SIZE (1U << 15) /* the entry gives the length of its id */
#define CLOCK_DATA_VERSION 1

enum perf_feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_SAMPLE_TIME = 21,
	FEATURE_CLOCKID = 23,
	FEATURE_CLOCK_DATA = 29,
};

struct builder {
	FILE *stream;
	const struct perf_origin *origin;
	struct utsname system;
	struct perf_head *head;
};

static void put_u32(struct builder *builder, uint32_t value)
{
	fwrite(&value, sizeof(value), 1, builder->stream);
}

static void put_u64(struct builder *builder, uint64_t value)
{
	fwrite(&value, sizeof(value), 1, builder->stream);
}

static void put_zeros(struct builder *builder, size_t count)
{
	while (count--)
		fputc(0, builder->stream);
}

static void put_string(struct builder *builder, const char *text)
{
	const size_t length = strlen(text);
	const size_t padding = sizeof(uint64_t) - length % sizeof(uint64_t);

	put_u32(builder, length + padding);
	fputs(text, builder->stream);
	put_zeros(builder, padding);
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

static void put_attr(struct builder *builder, size_t index)
{
	const struct kinperf_options *options = builder->origin->options;
	const struct kinperf_event event = events_get(builder->origin->events, index);
	struct perf_event_attr attr = { .size = ATTR_SIZE };
	struct kinperf_error error;

	/* Without the options: the file has more kinds of records than the family may write. */
	if (kinperf_event_to_attr(&event, NULL, &attr, &error))
		die("%s", error.message);
	attr.inherit = options->follow != KINPERF_FOLLOW_NONE;
	/* Records that belong to no event are the first one's, to perf. */
	if (index == 0)
		attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = 1;
	describe_sample_parts(&attr, builder->origin);
	fwrite(&attr, ATTR_SIZE, 1, builder->stream);
}

/* Without it perf would take symbols from any kernel that it finds, and name wrong functions. */
static void put_kernel_build_id(struct builder *builder)
{
	struct {
		struct perf_event_header header;
		uint32_t pid;
		uint8_t id[BUILD_ID_MAX_SIZE];
		uint8_t id_size;
		uint8_t reserved[3];
		char name[28];
	} entry = {
		.header.misc = PERF_RECORD_MISC_KERNEL | MISC_BUILD_ID_SIZE,
		.header.size = sizeof(entry),
		.pid = KERNEL_PID,
		.name = KERNEL_NAME,
	};

	entry.id_size = kernel_build_id(entry.id);
	if (entry.id_size && builder->origin->samples_kernel)
		fwrite(&entry, sizeof(entry), 1, builder->stream);
}

static void put_hostname(struct builder *builder)
{
	put_string(builder, builder->system.nodename);
}

static void put_release(struct builder *builder)
{
	put_string(builder, builder->system.release);
}

static void put_version(struct builder *builder)
{
	char version[64];

	snprintf(version, sizeof(version), "kinperf %s", kinperf_version());
	put_string(builder, version);
}

static void put_architecture(struct builder *builder)
{
	put_string(builder, builder->system.machine);
}

static void put_cpu_counts(struct builder *builder)
{
	put_u32(builder, sysconf(_SC_NPROCESSORS_CONF));
	put_u32(builder, sysconf(_SC_NPROCESSORS_ONLN));
}

static void put_command_line(struct builder *builder)
{
	char *const *argv = builder->origin->argv;
	uint32_t count = 0;

	while (argv[count])
		count++;
	put_u32(builder, count + 1);
	put_string(builder, "kinperf");
	for (uint32_t i = 0; i < count; i++)
		put_string(builder, argv[i]);
}

static void put_event_names(struct builder *builder)
{
	const size_t nr_events = kinperf_events_count(builder->origin->events);

	put_u32(builder, nr_events);
	put_u32(builder, ATTR_SIZE);
	for (size_t i = 0; i < nr_events; i++) {
		put_attr(builder, i);
		put_u32(builder, 1); /* ids */
		put_string(builder, kinperf_events_name(builder->origin->events, i));
		put_u64(builder, i + 1);
	}
}

static void put_sample_times(struct builder *builder)
{
	builder->head->sample_times_offset = ftell(builder->stream);
	put_zeros(builder, 2 * sizeof(uint64_t));
}

static void put_clock_resolution(struct builder *builder)
{
	struct timespec resolution;

	clock_getres(CLOCK_MONOTONIC, &resolution);
	put_u64(builder, resolution.tv_nsec);
}

/* One moment on both clocks, for 'perf script -F +tod'. */
static void put_clock_reference(struct builder *builder)
{
	struct timespec wall;

	clock_gettime(CLOCK_REALTIME, &wall);
	put_u32(builder, CLOCK_DATA_VERSION);
	put_u32(builder, CLOCK_MONOTONIC);
	put_u64(builder, wall.tv_sec * NSEC_PER_SEC + wall.tv_nsec);
	put_u64(builder, now_ns());
}

/* In the order of their bits, as the index must be. */
static const struct {
	enum perf_feature bit;
	void (*put)(struct builder *builder);
} features[PERF_HEAD_NR_FEATURES] = {
	{ FEATURE_BUILD_ID, put_kernel_build_id },   { FEATURE_HOSTNAME, put_hostname },
	{ FEATURE_OSRELEASE, put_release },	     { FEATURE_VERSION, put_version },
	{ FEATURE_ARCH, put_architecture },	     { FEATURE_NRCPUS, put_cpu_counts },
	{ FEATURE_CMDLINE, put_command_line },	     { FEATURE_EVENT_DESC, put_event_names },
	{ FEATURE_SAMPLE_TIME, put_sample_times },   { FEATURE_CLOCKID, put_clock_resolution },
	{ FEATURE_CLOCK_DATA, put_clock_reference },
};

static void put_features(struct builder *builder)
{
	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		struct perf_section *section = &builder->head->index[i];

		section->offset = ftell(builder->stream);
		features[i].put(builder);
		section->size = ftell(builder->stream) - section->offset;
		builder->head->features |= UINT64_C(1) << features[i].bit;
	}
}

static struct perf_section put_events(struct builder *builder)
{
	const size_t nr_events = kinperf_events_count(builder->origin->events);
	const uint64_t ids_offset = ftell(builder->stream);
	struct perf_section attrs;

	for (size_t i = 0; i < nr_events; i++)
		put_u64(builder, i + 1);
	attrs.offset = ftell(builder->stream);
	for (size_t i = 0; i < nr_events; i++) {
		put_attr(builder, i);
		put_u64(builder, ids_offset + i * sizeof(uint64_t));
		put_u64(builder, sizeof(uint64_t));
	}
	attrs.size = ftell(builder->stream) - attrs.offset;
	return attrs;
}

void perf_head_build(struct perf_head *head, const struct perf_origin *origin)
{
	struct builder builder = { .origin = origin, .head = head };
	struct perf_header header = {
		.magic = PERF_MAGIC,
		.size = sizeof(header),
		.attr_size = ATTR_SIZE + sizeof(struct perf_section),
	};

	*head = (struct perf_head){};
	builder.stream = must_have(open_memstream(&head->bytes, &head->size));
	uname(&builder.system);
	put_zeros(&builder, sizeof(header));
	header.attrs = put_events(&builder);
	put_features(&builder);
	put_zeros(&builder, -(uint64_t)ftell(builder.stream) % sizeof(uint64_t));
	must_have(ferror(builder.stream) || fclose(builder.stream) ? NULL : head->bytes);

	header.data.offset = head->size;
	memcpy(head->bytes, &header, sizeof(header));
}
