// SPDX-License-Identifier: GPL-2.0
/* Every fault event under every filter against native perf, for each way to take a fault. */
#include <linux/futex.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "helpers/test.h"

#define TIMES 50

enum {
	ALL,
	USER,
	KERNEL,
	MINOR,
	MINOR_USER,
	MINOR_KERNEL,
	MAJOR,
	MAJOR_USER,
	MAJOR_KERNEL
};

static const char *const names[] = {
	"faults", "faults:u", "faults:k", "minor",     "minor:u",   "minor:k",
	"major",  "major:u",  "major:k",  "alignment", "emulation", "dummy",
};

static sigjmp_buf after_signal;

static void skip_access(int signal)
{
	siglongjmp(after_signal, 1);
}

/* Counts the second run of the work, when its own code has faulted in. */
static struct totals compare(struct __test_metadata *_metadata, void (*work)(void))
{
	struct kinperf_event events[] = {
		SOFTWARE(PAGE_FAULTS),
		SOFTWARE(PAGE_FAULTS, USER_ONLY),
		SOFTWARE(PAGE_FAULTS, KERNEL_ONLY),
		SOFTWARE(PAGE_FAULTS_MIN),
		SOFTWARE(PAGE_FAULTS_MIN, USER_ONLY),
		SOFTWARE(PAGE_FAULTS_MIN, KERNEL_ONLY),
		SOFTWARE(PAGE_FAULTS_MAJ),
		SOFTWARE(PAGE_FAULTS_MAJ, USER_ONLY),
		SOFTWARE(PAGE_FAULTS_MAJ, KERNEL_ONLY),
		SOFTWARE(ALIGNMENT_FAULTS),
		SOFTWARE(EMULATION_FAULTS),
		SOFTWARE(DUMMY),
	};
	struct family family =
		FAMILY(EVENT_ARRAY(events, ARRAY_SIZE(events)), .follow = KINPERF_FOLLOW_NONE);
	int oracles[ARRAY_SIZE(events)];
	struct totals totals;
	struct child child;

	if (child_fork(&child)) {
		signal(SIGSEGV, skip_access);
		signal(SIGBUS, skip_access);
		for (;;) {
			work();
			child_pause();
		}
	}
	child_step(&child);
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		struct perf_event_attr attr = native_attr(events[i]);

		oracles[i] = try_native_open(&attr, child.pid, -1);
	}
	family_attach(&family, child.pid, KINPERF_SCOPE_THREAD);
	child_step(&child);
	outsider_await_burst();

	totals = family_read(&family);
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		__u64 native = native_read(oracles[i]).value;

		if (native || totals.event[i].value || i == ALL)
			EXPECT_COUNT(names[i], totals.event[i].value, native);
	}
	return totals;
}

static char *map_pages(int protection, int flags, int fd)
{
	char *pages = mmap(NULL, TIMES * getpagesize(), protection,
			   flags | (fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED), fd, 0);

	must(pages != MAP_FAILED);
	return pages;
}

SUITE(faults);

static void touch_in_both_modes(void)
{
	touch_pages(3 * TIMES);
	touch_pages_in_kernel(TIMES);
}

CASE(faults, in_user_and_kernel_mode)
{
	struct totals totals = compare(_metadata, touch_in_both_modes);

	EXPECT_EQ(3 * TIMES, totals.event[USER].value);
	EXPECT_EQ(TIMES, totals.event[KERNEL].value);
	EXPECT_EQ(4 * TIMES, totals.event[MINOR].value);
}

static void write_and_be_signalled(void *address)
{
	for (volatile int i = 0; i < TIMES; i++) {
		if (!sigsetjmp(after_signal, 1)) {
			*(volatile char *)address = 1;
			abort();
		}
	}
}

static void write_where_it_is_not_allowed(void)
{
	char *hole = map_pages(PROT_NONE, 0, -1);

	write_and_be_signalled(map_pages(PROT_READ, 0, -1));
	write_and_be_signalled(map_pages(PROT_WRITE, 0, memfd_create("empty", 0)));
	munmap(hole, 1);
	write_and_be_signalled(hole);
}

CASE(faults, that_end_in_a_signal)
{
	EXPECT_EQ(3 * TIMES, compare(_metadata, write_where_it_is_not_allowed).event[USER].value);
}

static void write_to_a_kernel_address(void)
{
	write_and_be_signalled((void *)-4096L);
	touch_pages(1);
}

CASE(faults, on_a_kernel_address)
{
	EXPECT_GE(compare(_metadata, write_to_a_kernel_address).event[USER].value, 1);
}

static void pass_a_bad_buffer(void)
{
	char *closed = map_pages(PROT_NONE, 0, -1);

	for (int i = 0; i < TIMES; i++)
		must(syscall(SYS_getcpu, closed, NULL, NULL) && errno == EFAULT);
}

CASE(faults, that_end_in_efault)
{
	EXPECT_GE(compare(_metadata, pass_a_bad_buffer).event[KERNEL].value, TIMES);
}

/* The kernel first tries a futex with faults disabled, and that try is no event. */
static void wait_on_fresh_futexes(void)
{
	char *pages = map_pages(PROT_READ, 0, -1);

	for (int i = 0; i < TIMES; i++)
		must(syscall(SYS_futex, pages + i * getpagesize(), FUTEX_WAIT_PRIVATE, 1, NULL) &&
		     errno == EAGAIN);
}

CASE(faults, taken_while_faults_are_disabled)
{
	EXPECT_EQ(TIMES, compare(_metadata, wait_on_fresh_futexes).event[KERNEL].value);
}

static void populate(void)
{
	map_pages(PROT_READ | PROT_WRITE, MAP_POPULATE, -1);
	must(!mlock(map_pages(PROT_READ | PROT_WRITE, 0, -1), TIMES * getpagesize()));
	touch_pages(1);
}

CASE(faults, leave_out_pages_that_the_kernel_populates)
{
	EXPECT_EQ(1, compare(_metadata, populate).event[ALL].value);
}

static void *supply_pages(void *fd)
{
	struct uffd_msg message;

	while (read((long)fd, &message, sizeof(message)) == sizeof(message)) {
		struct uffdio_zeropage page = { { message.arg.pagefault.address, getpagesize() } };

		ioctl((long)fd, UFFDIO_ZEROPAGE, &page);
	}
	return NULL;
}

static void read_pages_that_come_late(void)
{
	long fd = syscall(SYS_userfaultfd, 0), page = getpagesize();
	char *pages = map_pages(PROT_READ | PROT_WRITE, 0, -1);
	struct uffdio_api api = { .api = UFFD_API };
	struct uffdio_register region = { { (uintptr_t)pages, TIMES * page },
					  UFFDIO_REGISTER_MODE_MISSING };

	must(!ioctl(fd, UFFDIO_API, &api) && !ioctl(fd, UFFDIO_REGISTER, &region));
	thread_start(supply_pages, (void *)fd);
	for (int i = 0; i < 10; i++)
		must(!syscall(SYS_getcpu, pages + i * page, NULL, NULL));
	for (int i = 10; i < TIMES; i++)
		must(!*(volatile char *)(pages + i * page));
}

CASE(faults, that_are_retried_count_once)
{
	struct totals totals;

	NEED(syscall(SYS_userfaultfd, 0) >= 0, "needs userfaultfd");
	totals = compare(_metadata, read_pages_that_come_late);
	EXPECT_GE(totals.event[KERNEL].value, 10);
	EXPECT_GE(totals.event[USER].value, TIMES - 10);
	EXPECT_GE(totals.event[MAJOR].value, 10);
}

/* This program's last page is its section table, which nothing else keeps in the page cache. */
static void read_a_page_from_its_file(void)
{
	int fd = open("/proc/self/exe", O_RDONLY), page = getpagesize();
	off_t last = (lseek(fd, 0, SEEK_END) - 1) / page * page;

	for (int i = 0; i < 5; i++) {
		char *mapped = mmap(NULL, page, PROT_READ, MAP_PRIVATE, fd, last);

		must(mapped != MAP_FAILED && !madvise(mapped, page, MADV_RANDOM));
		must(!posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED));
		(void)*(volatile char *)mapped;
		munmap(mapped, page);
	}
}

CASE(faults, that_read_a_file_are_major)
{
	struct totals totals = compare(_metadata, read_a_page_from_its_file);

	if (__test_passed(_metadata))
		NEED(totals.event[MAJOR_USER].value,
		     "needs to run from a file that can leave memory");
}

TEST_HARNESS_MAIN
