// SPDX-License-Identifier: GPL-2.0
/*
 * The record iterator against a model of the module's rings. Writers act between any two calls and
 * during SYNC, and a record may be published long after its time was taken.
 */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "fake_module.h"
#include "tap.h"

#define MAX_RINGS 400
#define MAX_WORDS 96
#define FIRST_PAYLOAD_WORD (sizeof(struct kinperf_sample) / 8)

struct ring {
	uint64_t late_time; /* of a record that is begun and not published, or 0 */
	uint64_t written;
	uint64_t delivered;
	uint64_t written_before_pass;
};

static struct {
	struct ring rings[MAX_RINGS];
	uint64_t clock, sync_time, last_time;
	uint64_t generated, delivered, syncs;
} model;

/* Over all runs, to show that they met what they are for. */
static uint64_t wrapped_records, lost_records, held_back_passes;

/* Everything in a record but its time follows from its ring and its number there. */
static size_t build_record(uint64_t words[MAX_WORDS], unsigned int cpu, uint64_t number,
			   uint64_t time)
{
	uint64_t hash = (number * MAX_RINGS + cpu + 1) * 0x9e3779b97f4a7c15ULL >> 20;
	size_t count = 16 + hash % (MAX_WORDS - 16);
	struct perf_event_header header = { .size = count * 8 };

	for (size_t i = 0; i < count; i++)
		words[i] = hash + i;
	words[FIRST_PAYLOAD_WORD] = cpu;
	if (hash >> 16 & 1) {
		header.type = PERF_RECORD_SAMPLE;
		words[offsetof(struct kinperf_sample, time) / 8] = time;
	} else {
		header.type = hash >> 17 & 1 ? PERF_RECORD_FORK : 0x7777;
		words[count - 3] = time;
	}
	memcpy(words, &header, sizeof(header));
	return header.size;
}

static void publish(unsigned int cpu)
{
	struct kinperf_ring_state *state = fake_ring_state(cpu);
	struct ring *ring = &model.rings[cpu];
	uint64_t words[MAX_WORDS], ring_size = fake.layout->ring_size;
	size_t size = build_record(words, cpu, ring->written, ring->late_time);

	ring->late_time = 0;
	model.generated++;
	if (state->head - *fake_tail(cpu) + size > ring_size) {
		state->lost++;
		return;
	}
	wrapped_records += state->head % ring_size + size > ring_size;
	fake_ring_write(cpu, state->head, words, size);
	state->head += size;
	ring->written++;
}

static void run_writers(unsigned int steps)
{
	while (steps--) {
		/* Half of all records go to one ring, which fills while others stay empty. */
		unsigned int cpu = random_below(2) ? random_below(fake.nr_cpus) : fake.nr_cpus - 1;

		if (model.rings[cpu].late_time)
			publish(cpu);
		model.clock += random_below(3);
		model.rings[cpu].late_time = model.clock;
		if (random_below(4))
			publish(cpu);
	}
}

static void publish_late_records(void)
{
	for (unsigned int cpu = 0; cpu < fake.nr_cpus; cpu++)
		if (model.rings[cpu].late_time)
			publish(cpu);
}

static uint64_t sync_rings(void)
{
	model.syncs++;
	model.sync_time = model.clock;
	publish_late_records();
	run_writers(random_below(8));
	return model.sync_time;
}

static void check_record(const struct perf_event_header *record)
{
	const struct kinperf_mapping *layout = fake.layout;
	uint64_t time = kinperf_record_time(record), expected[MAX_WORDS];
	uint64_t cpu = ((const uint64_t *)record)[FIRST_PAYLOAD_WORD];

	if (!CHECK(cpu < layout->nr_cpus))
		return;
	CHECK(time >= model.last_time);
	CHECK(time <= model.sync_time);
	CHECK_EQ(record->size, build_record(expected, cpu, model.rings[cpu].delivered++, time));
	CHECK(!memcmp(record, expected, record->size));
	model.last_time = time;
	model.delivered++;
}

static bool is_in_mapping(const struct kinperf_family *family, const void *record)
{
	return (uintptr_t)record - (uintptr_t)kinperf_layout(family) < fake.layout->length;
}

static void run_pass(struct kinperf_family *family)
{
	const struct perf_event_header *record;
	uint64_t syncs = model.syncs;
	bool held_back = false;

	for (unsigned int cpu = 0; cpu < fake.nr_cpus; cpu++)
		model.rings[cpu].written_before_pass = model.rings[cpu].written;
	while (!tap_failing() && (record = kinperf_next_record(family))) {
		/* First, so that they would write over a record whose room was freed too soon. */
		run_writers(random_below(50) ? random_below(2) : 30);
		CHECK(is_in_mapping(family, record));
		check_record(record);
	}
	CHECK(model.syncs - syncs <= 1);
	for (unsigned int cpu = 0; cpu < fake.nr_cpus && !tap_failing(); cpu++) {
		CHECK(model.rings[cpu].delivered >= model.rings[cpu].written_before_pass);
		held_back |= model.rings[cpu].delivered < model.rings[cpu].written;
	}
	held_back_passes += held_back;
}

static uint64_t sync_at_rest(void)
{
	return model.sync_time = model.clock;
}

static void drain_at_rest(struct kinperf_family *family)
{
	const struct perf_event_header *record;

	publish_late_records();
	fake.sync = sync_at_rest;
	while (!tap_failing() && (record = kinperf_next_record(family)))
		check_record(record);
}

static struct kinperf_family *start_model(unsigned int nr_rings)
{
	static const uint64_t starts[] = { 0, (1ULL << 32) - 8192, -8192ULL };
	struct kinperf_family *family;

	fake_reset();
	fake.nr_cpus = nr_rings;
	fake.sync = sync_rings;
	memset(&model, 0, sizeof(model));
	model.clock = 1;
	family = fake_family(1, getpagesize() << random_below(3), 0);
	for (unsigned int cpu = 0; cpu < nr_rings; cpu++)
		*fake_tail(cpu) = fake_ring_state(cpu)->head = starts[random_below(3)];
	return family;
}

static void merges_in_time_order_and_accounts_for_every_record(void)
{
	static const unsigned int ring_counts[] = { 1, 2, 3, 8, 65, MAX_RINGS };

	for (long run = 0; run < scaled(30, 600, 12000) && !tap_failing(); run++) {
		struct kinperf_family *family = start_model(ring_counts[run % 6]);

		for (int pass = 0; pass < 20 && !tap_failing(); pass++) {
			bool stalled = !random_below(5);

			run_writers(stalled ? 600 : random_below(20));
			run_pass(family);
		}
		drain_at_rest(family);
		CHECK_EQ(model.delivered + kinperf_lost_records(family), model.generated);
		for (unsigned int cpu = 0; cpu < fake.nr_cpus && !tap_failing(); cpu++)
			CHECK_EQ(*fake_tail(cpu), fake_ring_state(cpu)->head);
		lost_records += kinperf_lost_records(family);
		kinperf_close(family);
	}
	CHECK(wrapped_records && lost_records && held_back_passes);
}

static void empty_rings_cost_no_sync(void)
{
	struct kinperf_family *family = start_model(8);

	CHECK(!kinperf_next_record(family));
	CHECK_EQ(model.syncs, 0);
	kinperf_close(family);
}

static void recovers_from_a_corrupt_tail_and_reports_a_loss(void)
{
	static const int64_t errors[] = { 3, 1 << 20, -(1 << 20), INT64_MIN };

	for (int i = 0; i < 4; i++) {
		struct kinperf_family *family = start_model(1);

		*fake_tail(0) += errors[i];
		drain_at_rest(family);
		CHECK_EQ(model.delivered, 0);
		CHECK_EQ(kinperf_lost_records(family), 1);
		run_writers(3);
		drain_at_rest(family);
		CHECK_EQ(model.delivered, 3);
		kinperf_close(family);
	}
}

static void finds_the_parts_of_a_sample(void)
{
	struct {
		struct kinperf_sample fixed;
		uint64_t words[15];
	} sample = {
		.fixed.header = { .type = PERF_RECORD_SAMPLE, .size = sizeof(sample) },
		/* Two totals, a chain of two, four registers, and 8 bytes of stack in room for 16. */
		.words = { 2, 10, 11, 2, 20, 21, PERF_SAMPLE_REGS_ABI_64, 30, 31, 32, 33, 16, 40, 0,
			   8 },
	};
	struct kinperf_sample_parts parts = { .size = sizeof(parts) };
	struct kinperf_family *family;

	fake_reset();
	family = fake_family(2, getpagesize(),
			     KINPERF_SAMPLE_TOTALS | KINPERF_SAMPLE_USER_CHAIN |
				     KINPERF_SAMPLE_USER_STACK);
	CHECK_EQ(kinperf_parse_sample(family, &sample.fixed, &parts), 0);
	CHECK(parts.nr_totals == 2 && parts.totals == &sample.words[1]);
	CHECK(parts.chain_length == 2 && parts.chain == &sample.words[4]);
	CHECK(parts.regs_abi == PERF_SAMPLE_REGS_ABI_64 && parts.regs == &sample.words[7]);
	CHECK(parts.stack_size == 8 && parts.stack == &sample.words[12]);
	while (sample.fixed.header.size -= 8)
		CHECK_EQ(kinperf_parse_sample(family, &sample.fixed, &parts), -EINVAL);
	kinperf_close(family);
}

static void an_error_differs_from_no_record(void)
{
	const struct kinperf_sample sample = { .header = { PERF_RECORD_SAMPLE, 0,
							   sizeof(sample) } };
	const struct perf_event_header *record = &sample.header;
	struct kinperf_family *family;

	fake_reset();
	family = fake_family(1, 0, 0);
	CHECK_EQ(kinperf_read_record(family, &record), -EINVAL);
	CHECK(!record && !kinperf_next_record(family));
	kinperf_close(family);

	family = fake_family(1, getpagesize(), 0);
	CHECK_EQ(kinperf_read_record(family, &record), 0);
	fake_ring_write(1, 0, &sample, sizeof(sample));
	fake_ring_state(1)->head = sizeof(sample);
	fake.sync_errno = EINTR;
	CHECK_EQ(kinperf_read_record(family, &record), -EINTR);
	fake.sync_errno = 0;
	CHECK_EQ(kinperf_read_record(family, &record), 1);
	CHECK(record && !memcmp(record, &sample, sizeof(sample)));
	CHECK_EQ(kinperf_read_record(family, &record), 0);
	CHECK(!record);
	kinperf_close(family);
}

int main(void)
{
	RUN(merges_in_time_order_and_accounts_for_every_record);
	RUN(empty_rings_cost_no_sync);
	RUN(recovers_from_a_corrupt_tail_and_reports_a_loss);
	RUN(an_error_differs_from_no_record);
	RUN(finds_the_parts_of_a_sample);
	return tap_done();
}
