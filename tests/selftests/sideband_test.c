// SPDX-License-Identifier: GPL-2.0
/* COMM and MMAP2, byte for byte against native perf's for the same task. */
#include <dlfcn.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "helpers/test.h"
#include "helpers/sample.h"

#define EXECUTABLE (PROT_READ | PROT_EXEC)

SUITE(sideband);

static bool sees_mappings(void)
{
	return device_info().features & KINPERF_FEATURE_MMAP_RECORDS;
}

static void describe(const char *whose, const struct record *record)
{
	const struct mmap2_record *map = record_as(mmap2_record, record);

	printf("# %s: misc %#x, %u bytes, task %u/%u, ", whose, record->header->misc,
	       record->header->size, record->pid, record->tid);
	if (record->type == PERF_RECORD_COMM)
		printf("named %s\n", record_as(comm_record, record)->name);
	else
		printf("%llx+%llx at %llx of %u:%u %llu.%llu, %#x %#x %s\n", map->address,
		       map->length, map->offset, map->major, map->minor, map->inode,
		       map->inode_generation, map->protection, map->flags, map->path);
}

/* All but the trailer's time, CPU and id. */
static bool same_record(const struct record *ours, const struct record *theirs)
{
	size_t compared = theirs->header->size - sizeof(struct kinperf_record_trailer) +
			  offsetof(struct kinperf_record_trailer, time);

	if (ours->header->size == theirs->header->size &&
	    !memcmp(ours->header, theirs->header, compared))
		return true;
	describe("kinperf", ours);
	describe("native", theirs);
	return false;
}

static void expect_as_native(struct __test_metadata *_metadata, __u32 type, void (*work)(void),
			     size_t at_least)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS), .ring_size = LARGE_RING,
				      .records = type == PERF_RECORD_COMM ? KINPERF_RECORDS_COMM :
									    KINPERF_RECORDS_MMAP);
	struct rings rings = rings_of(&family), native;
	struct perf_event_mmap_page *native_ring;
	struct child member, outsider;
	size_t index = 0, equal = 0;

	if (child_fork(&member) || child_fork(&outsider)) {
		work();
		_exit(0);
	}
	native_ring = native_names_and_mappings(member.pid);
	family_attach(&family, member.pid, KINPERF_SCOPE_THREAD);
	child_release(&outsider);
	child_finish(&member);
	reap(outsider.pid);

	rings_merge(&rings);
	native = native_records(native_ring);
	for_each_record_of(type, theirs, &native)
		if (index < rings.nr_records)
			equal += same_record(&rings.records[index++], theirs);
	EXPECT_BETWEEN("native records", rings_count(&native, type), at_least, 1000);
	EXPECT_COUNT("kinperf's records", rings.nr_records, rings_count(&native, type));
	EXPECT_COUNT("equal", equal, rings_count(&native, type));
}

static void run_true(void)
{
	execl("/bin/true", "true", NULL);
	_exit(1);
}

static void rename_and_exec(void)
{
	prctl(PR_SET_NAME, "");
	prctl(PR_SET_NAME, "seven77");
	prctl(PR_SET_NAME, "eight888");
	prctl(PR_SET_NAME, "longer than any name can be");
	prctl(PR_SET_NAME, "\n\xff\"");
	must(!write_text("by a file", "/proc/self/comm"));
	run_true();
}

CASE(sideband, comm_equals_native_perfs)
{
	expect_as_native(_metadata, PERF_RECORD_COMM, rename_and_exec, 7);
}

static void *rename_leader(void *unused)
{
	must(!write_text("renamed", "/proc/self/task/%d/comm", getpid()));
	return NULL;
}

CASE(sideband, comm_is_about_the_renamed_thread)
{
	struct family family = FAMILY(EVENTS(USER_FAULTS), .ring_size = SMALL_RING,
				      .records = KINPERF_RECORDS_COMM);
	struct rings rings = rings_of(&family);

	family_attach(&family, 0, KINPERF_SCOPE_THREAD);
	thread_join(thread_start(rename_leader, NULL));
	ASSERT_EQ(1, rings_drain(&rings));
	EXPECT_COUNT("tid", record_as(comm_record, rings.records)->tid, getpid());
	EXPECT_STREQ("renamed", record_as(comm_record, rings.records)->name);
}

CASE(sideband, mmap_records_are_refused_just_where_info_says)
{
	int fd = try_create(REQUEST(EVENTS(USER_FAULTS), .ring_size = SMALL_RING,
				    .records = KINPERF_RECORDS_MMAP));

	EXPECT_EQ(sees_mappings() ? 0 : -EOPNOTSUPP, fd < 0 ? fd : 0);
}

CASE(sideband, mmap2_of_an_exec_equals_native_perfs)
{
	NEED(sees_mappings(), "this kernel does not show kinperf new mappings");
	/* The program, its loader, the vDSO and libc. */
	expect_as_native(_metadata, PERF_RECORD_MMAP2, run_true, 4);
}

static void *map_page(int protection, int flags, int fd, int page_offset)
{
	void *page = mmap(NULL, getpagesize(), protection, flags, fd, page_offset * getpagesize());

	must(page != MAP_FAILED);
	return page;
}

static void map_in_many_ways(void)
{
	int program = open("/proc/self/exe", O_RDONLY), memory = memfd_create("code", 0);
	void *data = map_page(PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	must(!ftruncate(memory, getpagesize()));
	map_page(PROT_READ, MAP_PRIVATE, program, 0);
	map_page(EXECUTABLE, MAP_PRIVATE, program, 2);
	map_page(EXECUTABLE, MAP_SHARED, program, 1);
	map_page(EXECUTABLE | PROT_WRITE, MAP_SHARED, memory, 0);
	map_page(EXECUTABLE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);
	must(!mprotect(data, getpagesize(), EXECUTABLE));
	must(dlopen("libm.so.6", RTLD_NOW));
}

CASE(sideband, mmap2_of_mmap_mprotect_and_dlopen_equals_native_perfs)
{
	NEED(sees_mappings(), "this kernel does not show kinperf new mappings");
	expect_as_native(_metadata, PERF_RECORD_MMAP2, map_in_many_ways, 6);
}

/* Leaves nothing behind, and the path ends in " (deleted)". */
static void map_under_a_long_path(void)
{
	char top[] = "/tmp/kinperf-XXXXXX", name[201] = {};
	const int depth = 15;
	int fd;

	memset(name, 'n', sizeof(name) - 1);
	must(mkdtemp(top) && !chdir(top));
	for (int i = 0; i < depth; i++)
		must(!mkdir(name, 0700) && !chdir(name));
	fd = open(name, O_RDWR | O_CREAT, 0700);
	must(fd >= 0 && !unlink(name));
	map_page(EXECUTABLE, MAP_PRIVATE, fd, 0);
	for (int i = 0; i < depth; i++)
		must(!chdir("..") && !rmdir(name));
	must(!rmdir(top));
}

CASE(sideband, mmap2_with_a_long_path_equals_native_perfs)
{
	NEED(sees_mappings(), "this kernel does not show kinperf new mappings");
	expect_as_native(_metadata, PERF_RECORD_MMAP2, map_under_a_long_path, 1);
}

TEST_HARNESS_MAIN
