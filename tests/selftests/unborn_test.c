// SPDX-License-Identifier: GPL-2.0
/*
 * ATTACH meets a child that is on the task list but has never run, because its creator is stuck in
 * clone(). That can be after kinperf's birth probe, on a page fault, or before it.
 */
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "helpers/test.h"
#include "helpers/holdup.h"

#define CHILD_PAGES 100
#define CREATOR_PAGES 30

HOLDUP_SUITE(after_probe);
HOLDUP_SUITE(before_probe);

enum stop {
	AFTER_PROBE,
	BEFORE_PROBE
};

struct birth {
	enum stop stop;
	struct child creator;
	pid_t child;
	/* For AFTER_PROBE: the creator's userfaultfd, and the page to which clone() writes a pid. */
	int userfaults;
	struct uffdio_range page;
	/* Native perf's counts of the child, and of both. */
	int child_faults, all_faults;
	__u64 faults_before_stop;
};

static bool has_userfaultfd(void)
{
	const int fd = syscall(SYS_userfaultfd, 0);

	return fd >= 0 && !close(fd);
}

static int catch_faults_on(struct uffdio_range page)
{
	const int fd = syscall(SYS_userfaultfd, O_NONBLOCK);
	struct uffdio_api api = { .api = UFFD_API };
	struct uffdio_register region = { page, UFFDIO_REGISTER_MODE_MISSING };

	must(!ioctl(fd, UFFDIO_API, &api) && !ioctl(fd, UFFDIO_REGISTER, &region));
	return fd;
}

static void run_creator(const struct birth *birth, int *userfaults)
{
	pid_t child;

	must(!move_to_cpu(online_cpu(1)));
	if (birth->stop == AFTER_PROBE)
		*userfaults = catch_faults_on(birth->page);
	child_pause();
	child = syscall(SYS_clone, CLONE_PARENT_SETTID | SIGCHLD, NULL,
			(uintptr_t)birth->page.start, NULL, NULL);
	must(child >= 0);
	if (!child) {
		touch_pages(CHILD_PAGES);
		child_pause();
		_exit(0);
	}
	reap(child);
	touch_pages(CREATOR_PAGES);
	child_pause();
	_exit(0);
}

/* The creator waits at its gate. */
static struct birth prepare_birth(enum stop stop)
{
	void *page = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);
	struct birth birth = { .stop = stop, .page = { (uintptr_t)page, getpagesize() } };
	int *userfaults = shared_memory(sizeof(*userfaults));

	must(page != MAP_FAILED);
	if (child_fork(&birth.creator))
		run_creator(&birth, userfaults);
	child_step(&birth.creator);
	if (stop == AFTER_PROBE) {
		birth.userfaults = syscall(SYS_pidfd_getfd,
					   syscall(SYS_pidfd_open, birth.creator.pid, 0),
					   *userfaults, 0);
		must(birth.userfaults >= 0);
	}
	birth.all_faults = native_open(USER_FAULTS, birth.creator.pid);
	return birth;
}

static void begin_birth(struct birth *birth)
{
	const pid_t creator = birth->creator.pid;
	struct uffd_msg fault;

	if (birth->stop == AFTER_PROBE) {
		child_release(&birth->creator);
		must(eventually(read(birth->userfaults, &fault, sizeof(fault)) > 0));
	} else {
		test_module_set(BIRTH_HOLDUP, "creator", creator);
		holdup_begin(BIRTH_HOLDUP);
		child_release(&birth->creator);
		must(holdup_is_reached(BIRTH_HOLDUP));
	}
	birth->child = read_number("", "/proc/%d/task/%d/children", creator, creator);
	must(birth->child > 0);
	birth->child_faults = native_open(USER_FAULTS, birth->child);
	birth->faults_before_stop = native_read(birth->all_faults).value;
}

/* Returns when the child has touched its pages and sleeps. */
static void finish_birth(const struct birth *birth)
{
	struct uffdio_zeropage supply = { birth->page };

	if (birth->stop == AFTER_PROBE)
		must(!ioctl(birth->userfaults, UFFDIO_ZEROPAGE, &supply));
	else
		holdup_end(BIRTH_HOLDUP);
	child_await_pause(&birth->creator);
	await_asleep(birth->child);
	outsider_await_burst();
}

/* The child exits, and then its creator. */
static void end_both(struct birth *birth)
{
	child_step(&birth->creator);
	child_finish(&birth->creator);
}

static struct family watcher(void)
{
	return FAMILY(EVENTS(USER_FAULTS), .flags = KINPERF_CREATE_OWN_COUNTS);
}

static struct family watcher_of_creator(const struct birth *birth)
{
	const struct family family = watcher();

	family_attach(&family, birth->creator.pid, KINPERF_SCOPE_THREAD);
	return family;
}

struct attachment {
	const struct family *family;
	pid_t target;
};

static long attach_tree(void *argument)
{
	const struct attachment *attachment = argument;

	return try_attach(attachment->family, attachment->target, KINPERF_SCOPE_TREE);
}

/* ATTACH must return while the birth is stuck. Then the birth goes on. Returns how many joined. */
static long attach_during_birth(struct __test_metadata *_metadata, const struct birth *birth,
				const struct family *family, pid_t target)
{
	const struct pending attach =
		pending_start(ROOT_USER, attach_tree, &(struct attachment){ family, target });

	EXPECT_TRUE(pending_returns(&attach));
	finish_birth(birth);
	return pending_finish(&attach);
}

static void expect_child_once(struct __test_metadata *_metadata, const struct birth *birth,
			      const struct family *family, int nr_members)
{
	const struct member *child;
	struct member *members;
	int listed;

	EXPECT_COUNT("members", family->status->members, nr_members);
	EXPECT_COUNT("born and adopted", family->status->born + family->status->adopted,
		     nr_members);
	EXPECT_EQ(0, family_poll(family));
	listed = family_members(family, 8, &members);
	EXPECT_COUNT("listed", listed, nr_members);
	child = find_member(members, listed, birth->child);
	ASSERT_NE(NULL, child);
	EXPECT_COUNT("the child's own faults", child->counts[0],
		     native_read(birth->child_faults).value);
	EXPECT_GE(child->counts[0], CHILD_PAGES);
	free(members);
}

static void expect_end(struct __test_metadata *_metadata, const struct family *family, __u64 faults)
{
	EXPECT_EQ(POLLHUP, family_poll(family));
	EXPECT_EQ(0, family->status->members);
	EXPECT_COUNT("faults", family_count(family, 0), faults);
}

static __u64 faults_since_stop(const struct birth *birth)
{
	return native_read(birth->all_faults).value - birth->faults_before_stop;
}

static void attach_to_creator(struct __test_metadata *_metadata, enum stop stop)
{
	struct birth birth = prepare_birth(stop);
	const struct family family = watcher();

	begin_birth(&birth);
	EXPECT_EQ(2, attach_during_birth(_metadata, &birth, &family, birth.creator.pid));
	expect_child_once(_metadata, &birth, &family, 2);
	end_both(&birth);
	expect_end(_metadata, &family, faults_since_stop(&birth));
}

static void attach_to_watched_creator(struct __test_metadata *_metadata, enum stop stop)
{
	struct birth birth = prepare_birth(stop);
	const struct family older = watcher_of_creator(&birth), family = watcher();

	begin_birth(&birth);
	EXPECT_EQ(2, attach_during_birth(_metadata, &birth, &family, birth.creator.pid));
	expect_child_once(_metadata, &birth, &family, 2);
	expect_child_once(_metadata, &birth, &older, 2);
	EXPECT_COUNT("born into the older family", older.status->born, 1);
	end_both(&birth);
	expect_end(_metadata, &family, faults_since_stop(&birth));
	expect_end(_metadata, &older, native_read(birth.all_faults).value);
}

static void attach_to_child(struct __test_metadata *_metadata, enum stop stop)
{
	struct birth birth = prepare_birth(stop);
	const struct family family = watcher();

	begin_birth(&birth);
	EXPECT_EQ(1, attach_during_birth(_metadata, &birth, &family, birth.child));
	expect_child_once(_metadata, &birth, &family, 1);
	end_both(&birth);
	expect_end(_metadata, &family, native_read(birth.child_faults).value);
}

#define NEED_USERFAULTFD() NEED(has_userfaultfd(), "needs userfaultfd")

CASE(after_probe, a_tree_is_taken_with_its_unborn_child)
{
	NEED_USERFAULTFD();
	attach_to_creator(_metadata, AFTER_PROBE);
}

CASE(after_probe, the_child_is_in_its_creators_older_family_too)
{
	NEED_USERFAULTFD();
	attach_to_watched_creator(_metadata, AFTER_PROBE);
}

CASE(after_probe, the_child_may_be_the_target)
{
	NEED_USERFAULTFD();
	attach_to_child(_metadata, AFTER_PROBE);
}

#define NEED_BIRTH_HOLDUP()                                   \
	do {                                                  \
		NEED(nr_online_cpus() > 1, "needs two CPUs"); \
		NEED_TEST_MODULE(BIRTH_HOLDUP);               \
	} while (0)

CASE(before_probe, an_adopted_child_does_not_join_again_at_birth)
{
	NEED_BIRTH_HOLDUP();
	attach_to_creator(_metadata, BEFORE_PROBE);
}

CASE(before_probe, an_adopted_child_is_born_into_its_creators_older_family)
{
	NEED_BIRTH_HOLDUP();
	attach_to_watched_creator(_metadata, BEFORE_PROBE);
}

CASE(before_probe, the_child_may_be_the_target)
{
	NEED_BIRTH_HOLDUP();
	attach_to_child(_metadata, BEFORE_PROBE);
}

/* A birth cannot make a new combination of families, so one of the two must give way. */
CASE(before_probe, a_family_that_took_only_the_child_loses_it_to_the_creators)
{
	struct family older, family;
	struct birth birth;

	NEED_BIRTH_HOLDUP();
	birth = prepare_birth(BEFORE_PROBE);
	older = watcher_of_creator(&birth);
	family = watcher();
	begin_birth(&birth);
	EXPECT_EQ(1, attach_during_birth(_metadata, &birth, &family, birth.child));

	expect_child_once(_metadata, &birth, &older, 2);
	EXPECT_COUNT("born into the older family", older.status->born, 1);
	EXPECT_COUNT("lost tasks", family.status->lost_tasks, 1);
	EXPECT_COUNT("members of the loser", family.status->members, 0);
	EXPECT_EQ(POLLERR | POLLHUP, family_poll(&family));
	end_both(&birth);
	expect_end(_metadata, &older, native_read(birth.all_faults).value);
	family_ack(&family);
	expect_end(_metadata, &family, 0);
}

TEST_HARNESS_MAIN
