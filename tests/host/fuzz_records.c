// SPDX-License-Identifier: GPL-2.0
/* Whatever the rings, heads and tails hold, a pass ends, and hands out only what lies in a ring. */
#include <assert.h>
#include <string.h>
#include <unistd.h>

#include "fake_module.h"

#define RINGS 3

/* The input begins with this. The rest goes into the rings, each from its tail on. */
struct scene {
	uint8_t sample_parts;
	uint8_t sync_time;
	int16_t tails[RINGS];
	int16_t unread[RINGS];
	uint16_t padding;
};

static struct scene scene;

static uint64_t sync_time(void)
{
	return scene.sync_time ? (uint64_t)scene.sync_time << 32 : UINT64_MAX;
}

static void check_within(const struct perf_event_header *record, const void *part, uint64_t count,
			 size_t size)
{
	size_t offset = (uintptr_t)part - (uintptr_t)record;

	assert(part ? offset <= record->size && count <= (record->size - offset) / size : !count);
}

static void check_record(const struct kinperf_family *family,
			 const struct perf_event_header *record)
{
	const struct kinperf_mapping *layout = kinperf_layout(family);
	size_t offset = (uintptr_t)record - (uintptr_t)layout - layout->ring_offset;
	struct kinperf_sample_parts parts = { .size = sizeof(parts) };

	assert(offset / layout->ring_stride < RINGS);
	assert(offset % layout->ring_stride + record->size <= 2 * layout->ring_size);
	assert(kinperf_record_time(record) <= sync_time());
	if (record->type != PERF_RECORD_SAMPLE) {
		check_within(record, kinperf_record_trailer(record), 1,
			     sizeof(struct kinperf_record_trailer));
		return;
	}
	check_within(record, record, 1, sizeof(struct kinperf_sample));
	kinperf_parse_sample(family, (const void *)record, &parts);
	check_within(record, parts.totals, parts.nr_totals, 8);
	check_within(record, parts.chain, parts.chain_length, 8);
	check_within(record, parts.regs,
		     parts.regs_abi ? __builtin_popcountll(layout->user_regs_mask) : 0, 8);
	check_within(record, parts.stack, parts.stack_size, 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct perf_event_header *record;
	size_t page = getpagesize(), handed_out = 0;
	struct kinperf_family *family;

	if (size < sizeof(scene) || size > sizeof(scene) + page)
		return 0;
	memcpy(&scene, data, sizeof(scene));
	fake_reset();
	fake.nr_cpus = RINGS;
	fake.sync = sync_time;
	family = fake_family(2, page, scene.sample_parts);
	for (unsigned int cpu = 0; cpu < RINGS; cpu++) {
		*fake_tail(cpu) = scene.tails[cpu];
		fake_ring_state(cpu)->head = *fake_tail(cpu) + scene.unread[cpu];
		fake_ring_write(cpu, *fake_tail(cpu), data + sizeof(scene), size - sizeof(scene));
	}
	while ((record = kinperf_next_record(family))) {
		check_record(family, record);
		handed_out += record->size;
		assert(record->size && handed_out <= RINGS * page);
	}
	kinperf_close(family);
	return 0;
}
