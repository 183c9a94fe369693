// SPDX-License-Identifier: GPL-2.0
/* Bytes against /proc/PID/io, and the wait for a slow block device. */
#include "helpers/test.h"
#include "helpers/resource.h"
#include "helpers/tree.h"

#define BYTE_EVENTS                                                                    \
	EVENTS(RESOURCE(READ_BYTES), RESOURCE(WRITE_BYTES), RESOURCE(DISK_READ_BYTES), \
	       RESOURCE(DISK_WRITE_BYTES))
#define NR_BYTES 4

/* null_blk stores nothing, and completes each request from a timer. */
#define DISK "/dev/nullb0"
#define LOAD_DISK "/sbin/modprobe -q null_blk nr_devices=1 gb=1 irqmode=2 completion_nsec=%llu"
#define BLOCK 4096

#define NEED_BYTES() NEED(!access("/proc/self/io", F_OK), "needs /proc/PID/io")

SUITE(resource_io);

FIXTURE(resource_disk)
{
	bool has_loaded;
};

FIXTURE_SETUP(resource_disk)
{
	NEED_KINPERF();
	outsider_start();
}

FIXTURE_TEARDOWN_PARENT(resource_disk)
{
	if (self->has_loaded)
		must(eventually(!unload_module("null_blk")));
}

/* A null_blk that is there already is somebody else's. */
static bool load_disk(__u64 latency)
{
	char command[128];

	snprintf(command, sizeof(command), LOAD_DISK, latency);
	return access("/sys/module/null_blk", F_OK) && !system(command);
}

#define NEED_DISK(latency) NEED((self->has_loaded = load_disk(latency)), "needs null_blk")

static const char *const keys[NR_BYTES] = { "rchar:", "wchar:", "\nread_bytes:", "\nwrite_bytes:" };
static const char *const names[NR_BYTES] = { "bytes read", "bytes written", "bytes from storage",
					     "bytes to storage" };

/* With its threads that have ended, and the children that it has reaped. */
static __u64 bytes_of_process(pid_t pid, int which)
{
	return read_number(keys[which], "/proc/%d/io", pid);
}

static __u64 bytes_of_thread(pid_t tid, int which)
{
	return read_number(keys[which], "/proc/%d/task/%d/io", tid, tid);
}

static void read_and_write(void)
{
	const int zeros = open("/dev/zero", O_RDWR);
	char buffer[1001];

	must(read(zeros, buffer, 1001) == 1001);
	nap(1);
	/* No switch need come between this and the task's exit or exec. */
	must(write(zeros, buffer, 777) == 777);
	close(zeros);
}

/* The least is what each task's work makes. The kernel's figure also has what execs read. */
static void compare_tree(struct __test_metadata *_metadata, void (*work)(void),
			 const __u64 least[NR_BYTES])
{
	const struct child root = tree_start(work);
	const struct family family = FAMILY(BYTE_EVENTS, WITH_OWN_COUNTS);
	const struct family plain = FAMILY(BYTE_EVENTS);
	__u64 kernels[NR_BYTES], own[NR_BYTES] = {};
	struct rings rings = rings_of(&family);

	family_attach(&family, root.pid, KINPERF_SCOPE_TREE);
	family_attach(&plain, root.pid, KINPERF_SCOPE_TREE);
	for (int i = 0; i < NR_BYTES; i++)
		kernels[i] = -bytes_of_process(root.pid, i);
	child_release(&root);
	for (pid_t pid; (pid = tree_next_zombie(&root)); reap(pid))
		for (int i = 0; i < NR_BYTES; i++)
			kernels[i] += bytes_of_process(pid, i);

	rings_drain(&rings);
	for_each_record_of(KINPERF_RECORD_MEMBER_EXIT, record, &rings)
		for (int i = 0; i < NR_BYTES; i++)
			own[i] += member_in(record)->counts[i];
	for (int i = 0; i < NR_BYTES; i++) {
		EXPECT_GE(kernels[i], TREE_TASKS * least[i]);
		EXPECT_COUNT(names[i], family_count(&family, i), kernels[i]);
		EXPECT_COUNT("without own counts", family_count(&plain, i), kernels[i]);
		EXPECT_COUNT("in the mapping", family_mapped(&family).event[i].value, kernels[i]);
		EXPECT_COUNT("in exit records", own[i], kernels[i]);
	}
}

CASE(resource_io, bytes_of_a_tree_are_the_kernels)
{
	NEED_BYTES();
	compare_tree(_metadata, read_and_write, (__u64[]){ 1001, 777, 0, 0 });
}

CASE(resource_io, bytes_exist_where_the_kernel_keeps_them)
{
	const int result = try_create(REQUEST(BYTE_EVENTS));

	EXPECT_EQ(access("/proc/self/io", F_OK) ? -ENOENT : 0, result < 0 ? result : 0);
}

CASE(resource_io, running_member_reads_its_own_bytes_exactly)
{
	const int zeros = open("/dev/zero", O_RDWR);
	struct family family;
	char buffer[100];
	long wrong = 0;

	NEED_BYTES();
	family = FAMILY(BYTE_EVENTS, WITH_OWN_COUNTS);
	family_attach(&family, 0, KINPERF_SCOPE_THREAD);
	for (__u64 written = 0, size = 1; size <= sizeof(buffer); size++) {
		written += write(zeros, memset(buffer, 0, size), size);
		if (size % 2)
			wrong += family_count(&family, 1) != written;
		else
			wrong += family_member(&family, gettid()).counts[1] != written;
	}
	EXPECT_COUNT("wrong answers", wrong, 0);
}

CASE(resource_io, only_bytes_of_the_enabled_family_count)
{
	__u64 kernels[NR_BYTES] = {};
	struct family family;
	struct member member;
	struct child child;

	NEED_BYTES();
	family = FAMILY(BYTE_EVENTS, WITH_OWN_COUNTS);
	if (child_fork(&child)) {
		for (;;) {
			read_and_write();
			child_pause();
		}
	}
	child_step(&child);
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	for (int round = 0; round < 2; round++) {
		for (int i = 0; i < NR_BYTES; i++)
			kernels[i] -= bytes_of_thread(child.pid, i);
		child_step(&child);
		for (int i = 0; i < NR_BYTES; i++)
			kernels[i] += bytes_of_thread(child.pid, i);
		family_disable(&family);
		child_step(&child);
		family_enable(&family);
	}
	member = family_member(&family, child.pid);
	EXPECT_LT(2 * 777, kernels[1]);
	for (int i = 0; i < NR_BYTES; i++) {
		EXPECT_COUNT(names[i], family_count(&family, i), kernels[i]);
		EXPECT_COUNT("its own", member.counts[i], kernels[i]);
	}
}

static void use_disk(void)
{
	const int direct = open(DISK, O_RDWR | O_DIRECT), cached = open(DISK, O_RDWR);
	char blocks[3 * BLOCK] __attribute__((aligned(BLOCK))) = {};

	must(pread(direct, blocks, 3 * BLOCK, 0) == 3 * BLOCK);
	must(pwrite(direct, blocks, BLOCK, 0) == BLOCK);
	/* A page of its own, which this only makes dirty. */
	must(pwrite(cached, blocks, BLOCK, (1 + gettid() % 10000) * 16L * BLOCK) == BLOCK);
	close(direct);
	close(cached);
}

CASE(resource_disk, bytes_to_and_from_storage_are_the_kernels)
{
	NEED_BYTES();
	NEED_DISK(MS / 10);
	compare_tree(_metadata, use_disk, (__u64[]){ 3 * BLOCK, 2 * BLOCK, 3 * BLOCK, 2 * BLOCK });
}

/* It reads from the disk for ever, and has finished its first read on return. */
static struct child start_reader(const struct family *family)
{
	struct child child;

	if (child_fork(&child)) {
		static char block[BLOCK] __attribute__((aligned(BLOCK)));
		const int disk = open(DISK, O_RDONLY | O_DIRECT);

		child_pause();
		for (;;)
			must(pread(disk, block, BLOCK, 0) == BLOCK);
	}
	child_step(&child);
	if (family)
		family_attach(family, child.pid, KINPERF_SCOPE_TREE);
	child_release(&child);
	must(eventually(bytes_of_thread(child.pid, 2) >= 2 * BLOCK));
	return child;
}

/* Whether it is in an uninterruptible wait, with no switch since it had made so many. */
static bool is_still_blocked(pid_t pid, __u64 switches)
{
	char status[4096];

	await_asleep(pid);
	must(read_text(status, sizeof(status), "/proc/%d/status", pid) > 0);
	return strstr(status, "State:\tD") && switches_of(pid) == switches;
}

/* Two readings that fall within one of the reader's waits, which only a delay can prevent. */
static void expect_iowait_under_way(struct __test_metadata *_metadata, const struct family *family,
				    pid_t pid)
{
	struct moment first, second;
	struct times before, after;

	ASSERT_TRUE(eventually(({
		const __u64 switches = switches_of(pid);
		const bool was_blocked = is_still_blocked(pid, switches);

		first = MOMENT_OF(before = family_times(family));
		sleep_ms(10);
		second = MOMENT_OF(after = family_times(family));
		was_blocked &&is_still_blocked(pid, switches);
	})));
	EXPECT_LASTED("iowait under way", after.iowait - before.iowait, first, second);
	EXPECT_COUNT("its life", life_in(after) - life_in(before), after.iowait - before.iowait);
}

CASE(resource_disk, wait_for_a_slow_device_is_iowait)
{
	struct family family, late;
	struct times before, after;
	struct moment first, second;
	struct child member, outsider;
	__u64 bytes;

	NEED_BYTES();
	NEED_DISK(60 * MS);
	family = FAMILY(TIME_EVENTS());
	late = FAMILY(TIME_EVENTS());
	outsider = start_reader(NULL);
	member = start_reader(&family);

	first = MOMENT_OF(before = family_times(&family));
	expect_iowait_under_way(_metadata, &family, member.pid);
	bytes = bytes_of_thread(member.pid, 2);
	ASSERT_TRUE(eventually(bytes_of_thread(member.pid, 2) >= bytes + 3 * BLOCK));
	second = MOMENT_OF(after = family_times(&family));
	EXPECT_LASTED("its life over several reads", life_in(after) - life_in(before), first,
		      second);
	EXPECT_COUNT("its sleep", after.sleep - before.sleep, 0);

	/* This one is nearly always adopted in the middle of a wait. */
	family_attach(&late, outsider.pid, KINPERF_SCOPE_TREE);
	expect_iowait_under_way(_metadata, &late, outsider.pid);
	EXPECT_COUNT("the sleep of one adopted meanwhile", family_times(&late).sleep, 0);
	child_kill(&member);
	child_kill(&outsider);
}

TEST_HARNESS_MAIN
