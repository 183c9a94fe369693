// SPDX-License-Identifier: GPL-2.0
/* What an ordinary user's family must not learn: of setuid programs, the kernel and outsiders. */
#include <dlfcn.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "helpers/test.h"
#include "helpers/sample.h"
#include "helpers/user.h"

#define PROGRAM "/dev/shm/installed"
#define PROGRAM_FAULTS 1000
#define OUTSIDER_NAME "private-name"
#define USER_PARTS (KINPERF_SAMPLE_TOTALS | KINPERF_SAMPLE_USER_CHAIN | KINPERF_SAMPLE_USER_STACK)

SUITE(privacy);

static bool sees_mappings(void)
{
	return device_info().features & KINPERF_FEATURE_MMAP_RECORDS;
}

/* With every record and part that the caller may have. */
static struct family record_everything(pid_t root)
{
	bool privileged = !geteuid();
	__u32 filter = privileged ? 0 : KINPERF_EVENT_EXCLUDE_KERNEL;
	struct family family = FAMILY(
		EVENTS(SOFTWARE(PAGE_FAULTS, .flags = filter, .sample_period = 3),
		       /* A slow kernel's own time would fill the ring. */
		       SOFTWARE(CPU_CLOCK, .flags = KINPERF_EVENT_EXCLUDE_KERNEL,
				.sample_period = MS)),
		.records = KINPERF_RECORDS_TASK | KINPERF_RECORDS_COMM | KINPERF_RECORDS_MEMBER |
			   sees_mappings() * KINPERF_RECORDS_MMAP,
		.sample_parts = USER_PARTS | privileged * KINPERF_SAMPLE_KERNEL_CHAIN,
		.stack_size = 64, .ring_size = LARGE_RING, .flags = KINPERF_CREATE_OWN_COUNTS);

	family_attach(&family, root, KINPERF_SCOPE_TREE);
	return family;
}

/* This program, once it is installed. */
static int act_as_program(uid_t expected_user)
{
	touch_pages(PROGRAM_FAULTS);
	spin(10 * MS);
	prctl(PR_SET_NAME, OUTSIDER_NAME);
	if (!fork())
		_exit(0);
	wait(NULL);
	return geteuid() != expected_user;
}

struct exec_records {
	struct rings user, root, native;
};

/* A user's member runs the program, under the eyes of that user, root and native perf. */
static struct exec_records watch_exec(mode_t mode)
{
	struct perf_event_mmap_page *native;
	struct exec_records records;
	struct family root, user;
	struct child child;

	grant_device_to_group();
	install_own_program(PROGRAM, mode);
	if (user_child_fork(&child, USER)) {
		execl(PROGRAM, PROGRAM, mode & S_ISUID ? "--as-root" : "--as-user", NULL);
		_exit(1);
	}
	stop_throttling();
	native = native_names_and_mappings(child.pid);
	root = record_everything(child.pid);
	become_user(USER);
	user = record_everything(child.pid);
	child_finish(&child);

	records = (struct exec_records){ rings_of(&user), rings_of(&root), native_records(native) };
	rings_merge(&records.user);
	rings_merge(&records.root);
	return records;
}

/* The member was a fork of this process, and the new program lies at other addresses. */
static size_t samples_of_the_new_program(const struct rings *rings)
{
	size_t count = 0;
	Dl_info object;

	for_each_record_of(PERF_RECORD_SAMPLE, record, rings)
		count += record->header->misc == PERF_RECORD_MISC_USER &&
			 !dladdr((void *)record_as(kinperf_sample, record)->ip, &object);
	return count;
}

static bool mapping_holds(const struct family *family, const char *text)
{
	return memmem(family->map, family->map->length, text, strlen(text));
}

static void expect_member_left(struct __test_metadata *_metadata, struct exec_records *seen)
{
	const struct record *end = rings_find(&seen->user, KINPERF_RECORD_MEMBER_EXIT);
	const struct family *user = &seen->user.family, *root = &seen->root.family;

	EXPECT_COUNT("tasks that left", load(user->status->left_tasks), 1);
	ASSERT_NE(NULL, end);
	EXPECT_EQ(KINPERF_MEMBER_LEFT, record_as(kinperf_member_record, end)->flags);
	EXPECT_COUNT("MMAP2 records", rings_count(&seen->user, PERF_RECORD_MMAP2), 0);
	EXPECT_COUNT("FORK records", rings_count(&seen->user, PERF_RECORD_FORK), 0);
	EXPECT_COUNT("samples of the program", samples_of_the_new_program(&seen->user), 0);
	EXPECT_BETWEEN("faults", family_count(user, 0), 0, 50);
	EXPECT_TRUE(family_poll(user) & POLLHUP);

	EXPECT_COUNT("tasks that left root's family", load(root->status->left_tasks), 0);
	EXPECT_BETWEEN("root's samples of the program", samples_of_the_new_program(&seen->root),
		       PROGRAM_FAULTS / 4, UINT64_MAX);
}

CASE(privacy, member_that_execs_a_setuid_program_leaves_unseen)
{
	struct exec_records seen = watch_exec(04755);

	expect_member_left(_metadata, &seen);
}

CASE(privacy, member_that_execs_an_unreadable_program_leaves_unseen)
{
	struct exec_records seen = watch_exec(0711);

	expect_member_left(_metadata, &seen);
}

CASE(privacy, ordinary_exec_keeps_the_member_and_all_its_mmap2s)
{
	struct exec_records seen = watch_exec(0755);
	size_t native = rings_count(&seen.native, PERF_RECORD_MMAP2), found = 0;

	EXPECT_COUNT("tasks that left", load(seen.user.family.status->left_tasks), 0);
	EXPECT_BETWEEN("samples of the program", samples_of_the_new_program(&seen.user),
		       PROGRAM_FAULTS / 4, UINT64_MAX);
	EXPECT_TRUE(mapping_holds(&seen.user.family, OUTSIDER_NAME));

	for_each_record_of(PERF_RECORD_MMAP2, theirs, &seen.native)
		for_each_record_of(PERF_RECORD_MMAP2, ours, &seen.user)
			found += !memcmp(ours->header, theirs->header,
					 theirs->header->size -
						 sizeof(struct kinperf_record_trailer));
	EXPECT_BETWEEN("native MMAP2 records", native, 4, 20);
	EXPECT_COUNT("the same in the user's rings", found, sees_mappings() ? native : 0);
}

/* Words above the highest bound are chain markers and small negative numbers. */
static bool is_kernel_address(__u64 word)
{
	return word >= 0xffff000000000000 && word < 0xffffffffff000000;
}

/* A member's registers and stack hold what it put there, which can look like anything. */
static size_t kernel_addresses_in(const struct rings *rings, __u32 parts)
{
	size_t count = 0;

	for_each_record(record, rings) {
		const __u64 *word = (const void *)record->header;
		const __u64 *end = word + record->header->size / sizeof(*word);

		if (record->type == PERF_RECORD_SAMPLE)
			end = parse_sample(record, parts, rings->family.map->user_regs_mask)
				      .registers;
		for (; word < end; word++)
			count += is_kernel_address(*word);
	}
	return count;
}

static size_t nonzero_bytes(const void *start, const void *end)
{
	size_t count = 0;

	for (const char *byte = start; byte < (const char *)end; byte++)
		count += !!*byte;
	return count;
}

/* What lies between a record's last meaningful byte and its next field. */
static size_t nonzero_padding(const struct record *record, __u64 register_mask)
{
	const void *trailer = (const void *)record->header + record->header->size -
			      sizeof(struct kinperf_record_trailer);
	const struct kinperf_member *member = &record_as(kinperf_member_record, record)->member;
	struct sample_parts parts;

	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		parts = parse_sample(record, USER_PARTS, register_mask);
		return nonzero_bytes(parts.stack + parts.stack_used,
				     parts.stack + parts.stack_size);
	case PERF_RECORD_COMM:
		return nonzero_bytes(strchr(record_as(comm_record, record)->name, 0), trailer);
	case PERF_RECORD_MMAP2:
		return nonzero_bytes(strchr(record_as(mmap2_record, record)->path, 0), trailer);
	case KINPERF_RECORD_MEMBER_BIRTH ... KINPERF_RECORD_MEMBER_EXIT:
		return !!member->reserved + nonzero_bytes(strchr(member->name, 0), member + 1);
	default:
		return 0;
	}
}

static void erase(char *copy, __u64 offset, __u64 stride, __u64 count, __u64 size)
{
	for (__u64 i = 0; i < count; i++)
		memset(copy + offset + i * stride, 0, size);
}

/* Erases from a copy all that the ABI describes. The rings must not have wrapped. */
static size_t nonzero_bytes_undescribed(const struct rings *rings)
{
	const struct kinperf_mapping *map = rings->family.map;
	const __u32 cpus = map->nr_cpus, events = map->nr_events;
	char *copy = malloc(map->ring_offset);
	size_t count;

	must(copy);
	memcpy(copy, map, map->ring_offset);
	erase(copy, 0, 0, 1, map->size);
	erase(copy, map->status_offset, 0, 1, sizeof(struct kinperf_status));
	erase(copy, map->event_status_offset, map->event_status_stride, events,
	      sizeof(struct kinperf_event_status));
	erase(copy, map->slot_offset, map->slot_stride, cpus, sizeof(struct kinperf_slot));
	erase(copy, map->slot_offset + map->slot_values_offset, map->slot_stride, cpus,
	      events * sizeof(__u64));
	erase(copy, map->ring_state_offset, map->ring_state_stride, cpus,
	      sizeof(struct kinperf_ring_state));
	count = nonzero_bytes(copy, copy + map->ring_offset);
	free(copy);

	for (__u32 cpu = 0; cpu < cpus; cpu++) {
		must(ring_head(rings, cpu) <= map->ring_size);
		count += nonzero_bytes(ring_bytes(rings, cpu) + ring_head(rings, cpu),
				       ring_bytes(rings, cpu) + map->ring_size);
		*ring_tail(rings, cpu) = 0;
	}
	return count + nonzero_bytes(rings->family.tails, rings->family.tails + map->tail_length);
}

static void work_in_both_modes(const char *name)
{
	prctl(PR_SET_NAME, "a long old name");
	prctl(PR_SET_NAME, name);
	touch_pages(100);
	touch_pages_in_kernel(100);
	outsider_await_burst();
	call_getppid(5000);
	if (!fork_tied())
		execl("/bin/true", "true", NULL);
	wait(NULL);
	_exit(0);
}

CASE(privacy, mapping_has_no_kernel_address_outsiders_data_or_stale_byte)
{
	size_t strangers = 0, padding = 0;
	struct child member, outsider;
	struct rings user, root;
	struct family family;
	pid_t grandchild;

	grant_device_to_group();
	if (user_child_fork(&member, USER))
		work_in_both_modes("m");
	if (user_child_fork(&outsider, OTHER_USER))
		work_in_both_modes(OUTSIDER_NAME);
	stop_throttling();
	family = record_everything(member.pid);
	root = rings_of(&family);
	record_everything(outsider.pid);
	become_user(USER);
	family = record_everything(member.pid);
	user = rings_of(&family);
	child_release(&outsider);
	child_finish(&member);
	reap(outsider.pid);
	rings_drain(&user);
	rings_drain(&root);

	ASSERT_EQ(1, rings_count(&user, PERF_RECORD_FORK));
	grandchild = record_as(task_record, rings_find(&user, PERF_RECORD_FORK))->pid;
	for_each_record(record, &user) {
		strangers += record->pid != (__u32)member.pid && record->pid != (__u32)grandchild;
		padding += nonzero_padding(record, family.map->user_regs_mask);
	}
	EXPECT_BETWEEN("records", user.delivered, 40, UINT64_MAX);
	EXPECT_BETWEEN("kernel addresses for root", kernel_addresses_in(&root, USER_PARTS), 30,
		       UINT64_MAX);
	EXPECT_COUNT("kernel addresses for the user", kernel_addresses_in(&user, USER_PARTS), 0);
	EXPECT_COUNT("records of outsiders", strangers, 0);
	EXPECT_FALSE(mapping_holds(&family, OUTSIDER_NAME));
	EXPECT_COUNT("stale bytes in records", padding, 0);
	EXPECT_COUNT("stale bytes elsewhere", nonzero_bytes_undescribed(&user), 0);
}

int main(int argc, char **argv)
{
	if (!strcmp(argv[0], PROGRAM))
		return act_as_program(strcmp(argv[1], "--as-root") ? USER : 0);
	return test_harness_run(argc, argv);
}
