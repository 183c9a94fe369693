// SPDX-License-Identifier: GPL-2.0
/*
 * A seeded walk over one real ring: bursts of numbered records of three sizes, partial reads,
 * stalls and impossible tails, alone or while interrupts and NMIs write there too.
 *
 * The test is the only member. Samples are enabled only within a burst, so between bursts the ring
 * stands still and the model can be exact.
 */
#include "helpers/test.h"
#include "helpers/nmi.h"
#include "helpers/random.h"
#include "helpers/sample.h"

#define LONGEST_BURST 120
#define LARGEST_RECORD 160

enum {
	FAULT_ID = 1,
	INTERRUPTER_ID
};

SUITE(ring_property);

struct walk {
	struct family family;
	struct rings rings;
	int cpu;

	/* A rename carries its number in the name, and a fault in its address. */
	char *pages;
	__u64 renames, touches;
	__u64 next_rename, next_page;

	__u64 renames_read, faults_read, interrupts_read, bad_tails;
};

static void write_one(struct walk *walk)
{
	if (one_in(4))
		touch_reserved(walk->pages, walk->touches++, 1);
	else
		rename_to_number(walk->renames++);
}

static void write_burst(struct walk *walk)
{
	__u64 lost = rings_lost(&walk->rings), size = walk->family.map->ring_size;

	family_enable(&walk->family);
	for (int left = 1 + random_below(LONGEST_BURST); left; left--)
		write_one(walk);
	family_disable(&walk->family);
	madvise(walk->pages, walk->touches * getpagesize(), MADV_DONTNEED);

	/* Nothing is dropped from a ring that still has room for it. */
	must(rings_lost(&walk->rings) == lost ||
	     ring_unread(&walk->rings, walk->cpu) > size * 3 / 4 - LARGEST_RECORD);
}

static void write_with_bad_tail(struct walk *walk)
{
	__u64 *tail = ring_tail(&walk->rings, walk->cpu), good = *tail;
	__u64 head = ring_head(&walk->rings, walk->cpu), size = walk->family.map->ring_size;
	const __u64 bad[] = { head + 1 + random_below(size), head - size - 1 - random_below(size),
			      head ^ 1ULL << (32 + random_below(32)), random_word() | 1ULL << 62 };

	store(*tail, random_of(bad));
	write_burst(walk);
	must(ring_head(&walk->rings, walk->cpu) == head);
	store(*tail, good);
	walk->bad_tails++;
}

/* Numbers may be missing, but one that repeats or goes back was overwritten or read twice. */
static void follow(__u64 *next, __u64 number, __u64 written)
{
	must(number >= *next && number < written);
	*next = number + 1;
}

static void check_sample(struct walk *walk, const struct record *record)
{
	__u64 offset = record_as(kinperf_sample, record)->address - (uintptr_t)walk->pages;

	must(parse_sample(record, KINPERF_SAMPLE_TOTALS, 0).nr_totals == 2);
	if (record->id == INTERRUPTER_ID) {
		walk->interrupts_read++;
		return;
	}
	must(record->id == FAULT_ID);
	walk->faults_read++;
	/* The test's own code and stack fault as well, now and then. */
	if (offset / getpagesize() < walk->touches)
		follow(&walk->next_page, offset / getpagesize(), walk->touches);
}

static void read_some(struct walk *walk, size_t at_most)
{
	ring_drain(&walk->rings, walk->cpu, at_most);
	for_each_record(record, &walk->rings) {
		if (record->type == PERF_RECORD_LOST)
			continue;
		must(record->tid == (__u32)getpid());
		if (record->type == PERF_RECORD_SAMPLE) {
			check_sample(walk, record);
			continue;
		}
		must(record->type == PERF_RECORD_COMM);
		follow(&walk->next_rename, strtoull(record_as(comm_record, record)->name, NULL, 10),
		       walk->renames);
		walk->renames_read++;
	}
	rings_forget(&walk->rings);
}

static void take_step(struct walk *walk)
{
	if (one_in(10))
		write_with_bad_tail(walk);
	else
		write_burst(walk);

	if (one_in(3))
		read_some(walk, SIZE_MAX);
	else if (one_in(2))
		read_some(walk, random_below(LONGEST_BURST));
}

static void walk_ring(struct __test_metadata *_metadata, struct kinperf_event interrupter)
{
	const long steps = scaled(60, 3000), interrupts = interrupter.sample_period ? 20 : 0;
	const long most_steps = 20 * steps;
	struct walk walk = { .cpu = online_cpu(1),
			     .pages = reserve_pages(most_steps * LONGEST_BURST) };
	__u64 lost, missing;

	random_seed(choose_seed());
	must(!move_to_cpu(walk.cpu));
	stop_throttling();
	walk.family = FAMILY(EVENTS(SAMPLED_FAULTS(1), interrupter), .ring_size = SMALL_RING,
			     .records = KINPERF_RECORDS_COMM, .sample_parts = KINPERF_SAMPLE_TOTALS,
			     .flags = KINPERF_CREATE_DISABLED);
	walk.rings = rings_of(&walk.family);
	family_attach(&walk.family, 0, KINPERF_SCOPE_THREAD);

	for (long step = 0;
	     step < steps || (walk.interrupts_read < interrupts && step < most_steps); step++)
		take_step(&walk);
	/* One more record announces the last losses. */
	read_some(&walk, SIZE_MAX);
	rename_to_number(walk.renames++);
	read_some(&walk, SIZE_MAX);

	lost = rings_lost(&walk.rings);
	missing =
		walk.renames - walk.renames_read + family_count(&walk.family, 0) - walk.faults_read;
	EXPECT_BETWEEN("times round the ring", ring_head(&walk.rings, walk.cpu) / SMALL_RING, 5,
		       UINT64_MAX);
	EXPECT_BETWEEN("bursts with a bad tail", walk.bad_tails, 1, most_steps);
	EXPECT_BETWEEN("faults", family_count(&walk.family, 0), walk.touches, walk.touches + 100);
	EXPECT_BETWEEN("samples from interrupts", walk.interrupts_read, interrupts,
		       interrupts ? UINT64_MAX : 0);
	/* An interrupter's lost samples are known only by what it counted. */
	EXPECT_BETWEEN("lost", lost, missing,
		       missing + (interrupts ? 2 * family_count(&walk.family, 1) /
						       interrupter.sample_period :
					       0));
	EXPECT_COUNT("announced losses", walk.rings.announced_lost, lost);
	family_close(&walk.family);
}

CASE(ring_property, holds_for_one_writer)
{
	walk_ring(_metadata, SOFTWARE(CPU_CLOCK));
}

CASE(ring_property, holds_with_timer_interrupts)
{
	walk_ring(_metadata, SOFTWARE(CPU_CLOCK, .sample_period = MS / 2));
}

CASE(ring_property, holds_with_nested_nmis)
{
	NEED(nmi_pmu_load(), NMI_NEEDS);
	walk_ring(_metadata, nmi_samples());
	nmi_pmu_unload();
}

TEST_HARNESS_MAIN
