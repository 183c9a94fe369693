// SPDX-License-Identifier: GPL-2.0
/* The rings: their place in the mapping, what a full one drops, tails, and SYNC. */
#include <sched.h>

#include "helpers/test.h"
#include "helpers/sample.h"

#define TRAILER sizeof(struct kinperf_record_trailer)
#define LARGEST_COMM (sizeof(struct comm_record) + KINPERF_NAME_SIZE + TRAILER)

SUITE(ring);

/* The caller is its one member and stays on one CPU, so each rename is a record in that ring. */
static struct family watch_own_names(int cpu)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS), .records = KINPERF_RECORDS_COMM,
				      .ring_size = SMALL_RING);

	must(!move_to_cpu(cpu));
	family_attach(&family, 0, KINPERF_SCOPE_THREAD);
	return family;
}

static int try_rings(__u32 ring_size, __u32 watermark, __u32 stack_size)
{
	int fd = try_create(REQUEST(EVENTS(SAMPLED_FAULTS(1)), .ring_size = ring_size,
				    .watermark = watermark, .stack_size = stack_size,
				    .sample_parts = stack_size ? KINPERF_SAMPLE_USER_STACK : 0));

	return fd < 0 ? fd : close(fd);
}

CASE(ring, sizes_are_checked)
{
	int page = getpagesize();

	EXPECT_EQ(0, try_rings(page, 0, 0));
	EXPECT_EQ(0, try_rings(4 * page, 2 * page, 0));
	EXPECT_EQ(-EINVAL, try_rings(page / 2, 0, 0));
	EXPECT_EQ(-EINVAL, try_rings(3 * page, 0, 0));
	EXPECT_EQ(-EINVAL, try_rings(2U * KINPERF_MAX_RING_SIZE, 0, 0));
	EXPECT_EQ(-EINVAL, try_rings(4 * page, 2 * page + 8, 0));
	EXPECT_EQ(-EINVAL, try_rings(LARGE_RING, 0, 12));
	EXPECT_EQ(-EINVAL, try_rings(LARGE_RING, 0, KINPERF_MAX_STACK_SIZE + 8));
	EXPECT_EQ(-EMSGSIZE, try_rings(page, 0, page - 8));
}

CASE(ring, family_without_rings_has_no_tails)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS));

	EXPECT_EQ(0, family.map->ring_size);
	EXPECT_EQ(0, family.map->tail_length);
	EXPECT_EQ(MAP_FAILED, mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED,
				   family.fd, family.map->tail_offset));
}

CASE(ring, only_the_tails_can_be_written)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS), .ring_size = SMALL_RING);
	const struct kinperf_mapping *map = family.map;
	int page = getpagesize(), writable = PROT_READ | PROT_WRITE;

	EXPECT_EQ(map->length, map->tail_offset);
	EXPECT_EQ(MAP_FAILED, mmap(NULL, page, writable, MAP_SHARED, family.fd, map->ring_offset));
	EXPECT_EQ(MAP_FAILED,
		  mmap(NULL, 2 * page, writable, MAP_SHARED, family.fd, map->tail_offset - page));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, map->tail_length + page, writable, MAP_SHARED, family.fd,
				   map->tail_offset));
	EXPECT_EQ(-1, mprotect((void *)map + map->ring_offset, page, writable));
}

CASE(ring, record_that_wraps_reads_whole)
{
	int cpu = online_cpu(1);
	struct family family = watch_own_names(cpu);
	struct rings rings = rings_of(&family);
	__u64 size = family.map->ring_size, wrapped = 0, number = 0;

	for (; ring_head(&rings, cpu) < 16 * size; number++) {
		const struct record *record;

		rename_to_number(number);
		ASSERT_EQ(1, rings_drain(&rings));
		record = rings.records;
		ASSERT_EQ(number, strtoull(record_as(comm_record, record)->name, NULL, 10));
		wrapped += record->position % size + record->header->size > size;
		rings_forget(&rings);
	}
	EXPECT_BETWEEN("records across the ring's end", wrapped, 1, 16);
	EXPECT_EQ(0, memcmp(ring_bytes(&rings, cpu), ring_bytes(&rings, cpu) + size, size));
}

CASE(ring, stalled_reader_has_delivered_plus_lost_equal_to_generated)
{
	const long workers = 4, pages = 400, renames = 100;
	struct family family;
	struct rings rings;
	struct child child;
	int native;

	if (child_fork(&child)) {
		for (int i = 0; i < workers; i++) {
			if (fork_tied())
				continue;
			must(!move_to_cpu(online_cpu(i)));
			touch_pages(pages);
			rename_times(renames);
			_exit(0);
		}
		while (wait(NULL) > 0)
			continue;
		_exit(0);
	}
	stop_throttling();
	family = FAMILY(EVENTS(SAMPLED_FAULTS(1)), .ring_size = SMALL_RING,
			.records = KINPERF_RECORDS_TASK | KINPERF_RECORDS_COMM);
	rings = rings_of(&family);
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	native = native_open(USER_FAULTS, child.pid);
	outsider_await_burst();
	child_finish(&child);

	/* Nothing was written after the losses, so only the mapping can tell of them. */
	rings_drain(&rings);
	EXPECT_BETWEEN("lost", rings_lost(&rings), 1, UINT64_MAX);
	EXPECT_COUNT("delivered + lost", rings.delivered + rings_lost(&rings),
		     native_read(native).value + workers * (renames + 2) + 1);
}

CASE(ring, loss_is_announced_before_the_next_record)
{
	const long renames = SMALL_RING / 16;
	struct family family = watch_own_names(online_cpu(1));
	struct rings rings = rings_of(&family);

	rename_times(renames);
	rings_drain(&rings);
	EXPECT_COUNT("delivered + lost", rings.delivered + rings_lost(&rings), renames);
	rings_forget(&rings);

	rename_times(2);
	ASSERT_EQ(3, rings_drain(&rings));
	EXPECT_EQ(PERF_RECORD_LOST, rings.records[0].type);
	EXPECT_EQ(sizeof(struct lost_record) + TRAILER, rings.records[0].header->size);
	EXPECT_EQ(0, rings.records[0].pid | rings.records[0].tid);
	EXPECT_COUNT("announced losses", rings.announced_lost, rings_lost(&rings));
}

CASE(ring, full_ring_drops_samples_first)
{
	const __u64 size = SMALL_RING, renames = size / 8 / LARGEST_COMM;
	int cpu = online_cpu(1);
	struct family family;
	struct rings rings;
	struct child child;

	if (child_fork(&child)) {
		must(!move_to_cpu(cpu));
		child_pause();
		touch_pages(size / sizeof(struct kinperf_sample));
		child_pause();
		rename_times(renames);
		_exit(0);
	}
	child_step(&child);
	stop_throttling();
	family = FAMILY(EVENTS(SAMPLED_FAULTS(1)), .ring_size = size,
			.records = KINPERF_RECORDS_TASK | KINPERF_RECORDS_COMM);
	rings = rings_of(&family);
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);

	child_step(&child);
	EXPECT_BETWEEN("bytes of samples", ring_unread(&rings, cpu),
		       size * 3 / 4 - 2 * sizeof(struct kinperf_sample), size * 3 / 4);
	child_finish(&child);
	rings_drain(&rings);
	EXPECT_COUNT("COMM records", rings_count(&rings, PERF_RECORD_COMM), renames);
	EXPECT_COUNT("EXIT records", rings_count(&rings, PERF_RECORD_EXIT), 1);
}

CASE(ring, impossible_tail_makes_the_ring_look_full)
{
	int cpu = online_cpu(1);
	struct family family = watch_own_names(cpu);
	struct rings rings = rings_of(&family);
	const __u64 distances[] = { 1,		 8,	     SMALL_RING,
				    1ULL << 32,	 1ULL << 63, -(SMALL_RING + 1LL),
				    -(1LL << 32) };

	for (size_t i = 0; i < ARRAY_SIZE(distances); i++) {
		__u64 head = ring_head(&rings, cpu);

		store(*ring_tail(&rings, cpu), head + distances[i]);
		rename_times(3);
		EXPECT_EQ(head, ring_head(&rings, cpu));

		store(*ring_tail(&rings, cpu), head);
		rename_times(1);
		rings_drain(&rings);
	}
	EXPECT_COUNT("lost", rings_lost(&rings), 3 * ARRAY_SIZE(distances));
	EXPECT_COUNT("delivered", rings.delivered, ARRAY_SIZE(distances));
}

CASE(ring, records_outlast_the_last_member_and_the_fd)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS), .ring_size = LARGE_RING,
				      .records = KINPERF_RECORDS_TASK | KINPERF_RECORDS_COMM);
	struct rings rings = rings_of(&family);
	struct child child;

	if (child_fork(&child)) {
		rename_times(200);
		_exit(0);
	}
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	child_finish(&child);

	EXPECT_TRUE(family_await(&family, POLLHUP));
	close(family.fd);
	rings_drain(&rings);
	EXPECT_COUNT("COMM records", rings_count(&rings, PERF_RECORD_COMM), 200);
	EXPECT_COUNT("EXIT records", rings_count(&rings, PERF_RECORD_EXIT), 1);
}

CASE(ring, sync_gives_a_time_during_the_call)
{
	struct family family = watch_own_names(online_cpu(0));
	struct kinperf_sync bad = { .size = sizeof(bad), .reserved = 1 };
	__u64 before = now(), time = family_sync(&family), after = now();

	EXPECT_BETWEEN("SYNC's time", time, before, after);
	EXPECT_EQ(-EINVAL, try_ioctl(family.fd, KINPERF_IOC_SYNC, &bad));
}

/* The ring reader itself objects to a record that is older than an earlier SYNC's time. */
CASE(ring, no_record_arrives_from_before_a_sync)
{
	const long writers = 3, burst = 50, bursts = scaled(30, 1000);
	struct family family = FAMILY(EVENTS(USER_FAULTS), .ring_size = LARGE_RING,
				      .records = KINPERF_RECORDS_COMM);
	struct rings rings = rings_of(&family);
	struct child children[writers];
	long syncs = 0;

	for (int i = 0; i < writers; i++) {
		if (child_fork(&children[i])) {
			must(!move_to_cpu(online_cpu(i + 1)));
			for (long done = 0; done < bursts; done++) {
				rename_times(burst);
				nap(1);
			}
			_exit(0);
		}
		family_attach(&family, children[i].pid, KINPERF_SCOPE_THREAD);
	}
	for (int i = 0; i < writers; i++)
		child_release(&children[i]);
	for (; !(family_poll(&family) & POLLHUP); syncs++) {
		rings_forget_first(&rings, rings_merge(&rings));
		sched_yield();
	}
	rings_merge(&rings);

	printf("# %ld SYNCs beside the writers\n", syncs);
	EXPECT_COUNT("delivered + lost", rings.delivered + rings_lost(&rings),
		     writers * burst * bursts);
}

TEST_HARNESS_MAIN
