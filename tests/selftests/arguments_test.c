// SPDX-License-Identifier: GPL-2.0
/* KINPERF_RECORD_ARGUMENTS: the command line of each exec, byte for byte, and who may have it. */
#include <sys/param.h>

#include "helpers/test.h"
#include "helpers/resource.h"
#include "helpers/sample.h"
#include "helpers/tree.h"
#include "helpers/user.h"

#define TRUE "/bin/true"
#define PROGRAM "/dev/shm/program"
#define ARGV(...) ((char *[]){ __VA_ARGS__, NULL })

SUITE(arguments);

static struct family recording_family(__u32 ring_size)
{
	return FAMILY(EVENTS(USER_FAULTS), .ring_size = ring_size,
		      .records = KINPERF_RECORDS_MEMBER | KINPERF_RECORDS_ARGUMENTS);
}

/* It ends with 0 also if the exec fails. */
static struct child start_exec(const char *path, char *const argv[])
{
	struct child child;

	if (child_fork(&child)) {
		execve(path, argv, ARGV("SECRET=in the environment"));
		_exit(0);
	}
	return child;
}

static struct rings records_of(const struct family *family)
{
	struct rings rings = rings_of(family);

	rings_merge(&rings);
	return rings;
}

static struct rings record_exec(__u32 ring_size, const char *path, char *const argv[])
{
	const struct family family = recording_family(ring_size);
	struct child child = start_exec(path, argv), outsider = start_exec(TRUE, ARGV("outsider"));

	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	child_finish(&outsider);
	child_finish(&child);
	return records_of(&family);
}

/* There is one record, after that of the exec, with the first @limit bytes of these arguments. */
static void expect_arguments(struct __test_metadata *_metadata, struct rings rings,
			     char *const argv[], size_t limit)
{
	const struct record *record = rings_find(&rings, KINPERF_RECORD_ARGUMENTS);
	const struct record *exec = rings_find(&rings, KINPERF_RECORD_MEMBER_EXEC);
	const struct kinperf_arguments_record *found;
	const char *text, *trailer;
	char *expected;
	size_t length;
	FILE *stream = open_memstream(&expected, &length);

	for (; *argv; argv++)
		fwrite(*argv, strlen(*argv) + 1, 1, stream);
	fclose(stream);
	ASSERT_EQ(1, rings_count(&rings, KINPERF_RECORD_ARGUMENTS));
	found = record_as(kinperf_arguments_record, record);
	text = (const char *)(found + 1);
	trailer = (const char *)found + found->header.size - sizeof(struct kinperf_record_trailer);

	ASSERT_TRUE(exec && exec < record);
	EXPECT_EQ(member_in(exec)->task.id, found->member_id);
	EXPECT_EQ(exec->pid, record->pid);
	EXPECT_EQ(exec->tid, record->tid);
	EXPECT_COUNT("the whole length", found->whole_length, length);
	EXPECT_COUNT("the length", found->length, MIN(length, limit));
	ASSERT_EQ(roundup(found->length, 8), trailer - text);
	EXPECT_EQ(0, memcmp(expected, text, MIN(length, found->length)));
	for (text += found->length; text < trailer; text++)
		EXPECT_EQ(0, *text);
	free(expected);
}

static void expect_recorded(struct __test_metadata *_metadata, __u32 ring_size, char *const argv[])
{
	expect_arguments(_metadata, record_exec(ring_size, TRUE, argv), argv,
			 MIN(ring_size / 8, KINPERF_MAX_ARGUMENTS_SIZE));
}

/* No stretch of it repeats at the distance of a page. */
static char *long_argument(size_t length)
{
	char *text = calloc(1, length + 1);

	for (size_t i = 0; i < length; i++)
		text[i] = 1 + i % 251;
	return text;
}

CASE(arguments, are_the_exact_bytes)
{
	EXPECT_TRUE(device_info().features & KINPERF_FEATURE_ARGUMENTS);
	expect_recorded(_metadata, LARGE_RING,
			ARGV("any name", "", "two words", "\xff\xfe\x80", "\033[2J\n", ""));
	expect_recorded(_metadata, LARGE_RING, ARGV("1234567"));
	expect_recorded(_metadata, LARGE_RING, ARGV("true", long_argument(3 * 4096 + 5)));
}

CASE(arguments, may_be_empty)
{
	expect_recorded(_metadata, SMALL_RING, ARGV(""));
	/* The kernel gives a program without arguments an empty first one. */
	expect_arguments(_metadata, record_exec(SMALL_RING, TRUE, (char *[]){ NULL }), ARGV(""), 1);
}

CASE(arguments, are_cut_at_the_limit_and_at_an_eighth_of_the_ring)
{
	char *huge = long_argument(100000);

	expect_recorded(_metadata, LARGE_RING, ARGV(long_argument(KINPERF_MAX_ARGUMENTS_SIZE - 1)));
	expect_recorded(_metadata, LARGE_RING, ARGV(long_argument(KINPERF_MAX_ARGUMENTS_SIZE)));
	expect_recorded(_metadata, LARGE_RING, ARGV("true", huge, huge, huge, "last"));
	expect_recorded(_metadata, getpagesize(), ARGV("true", huge));
}

CASE(arguments, of_a_script_begin_with_its_interpreter)
{
	static const char script[] = "#!" TRUE " -option\n";
	int file;

	grant_device_to_group();
	file = open(PROGRAM, O_WRONLY | O_CREAT, 0755);
	ASSERT_EQ(strlen(script), write(file, script, strlen(script)));
	close(file);
	expect_arguments(_metadata, record_exec(SMALL_RING, PROGRAM, ARGV("dropped", "kept")),
			 ARGV(TRUE, "-option", PROGRAM, "kept"), SIZE_MAX);
}

CASE(arguments, of_a_failed_exec_are_not_recorded)
{
	const struct rings missing = record_exec(SMALL_RING, "/no/such/program", ARGV("a"));
	struct rings malformed;

	grant_device_to_group();
	/* The kernel has copied the arguments by the time that it finds no format for this. */
	close(open(PROGRAM, O_WRONLY | O_CREAT, 0755));
	malformed = record_exec(SMALL_RING, PROGRAM, ARGV("b"));
	EXPECT_EQ(1, rings_count(&missing, KINPERF_RECORD_MEMBER_EXIT));
	EXPECT_EQ(0, rings_count(&missing, KINPERF_RECORD_ARGUMENTS));
	EXPECT_EQ(1, rings_count(&malformed, KINPERF_RECORD_MEMBER_EXIT));
	EXPECT_EQ(0, rings_count(&malformed, KINPERF_RECORD_ARGUMENTS));
}

static void do_nothing(void)
{
}

CASE(arguments, follow_every_exec_of_a_tree_for_the_family_that_asks)
{
	const struct child root = tree_start(do_nothing);
	const struct family asks = recording_family(LARGE_RING);
	const struct family other = FAMILY(EVENTS(USER_FAULTS), WITH_OWN_COUNTS);
	struct rings rings;

	family_attach(&asks, root.pid, KINPERF_SCOPE_TREE);
	family_attach(&other, root.pid, KINPERF_SCOPE_TREE);
	tree_run(&root);
	rings = records_of(&asks);
	EXPECT_COUNT("records", rings_count(&rings, KINPERF_RECORD_ARGUMENTS), 3);
	for_each_record_of(KINPERF_RECORD_ARGUMENTS, record, &rings) {
		const struct kinperf_arguments_record *found =
			record_as(kinperf_arguments_record, record);

		EXPECT_EQ(recorded_member(&rings, KINPERF_RECORD_MEMBER_EXEC, record->tid)->task.id,
			  found->member_id);
		EXPECT_EQ(sizeof("true"), found->length);
		EXPECT_STREQ("true", (const char *)(found + 1));
	}
	rings = records_of(&other);
	EXPECT_COUNT("the other's execs", rings_count(&rings, KINPERF_RECORD_MEMBER_EXEC), 3);
	EXPECT_COUNT("the other's records", rings_count(&rings, KINPERF_RECORD_ARGUMENTS), 0);
}

/* An ordinary user runs a program of root's with that mode, in a family of each of theirs. */
static void run_as_user(struct __test_metadata *_metadata, mode_t mode, bool user_may_see)
{
	char *const *argv = ARGV("program", "--end", "a password");
	const struct family roots = recording_family(SMALL_RING);
	struct family users;
	struct child child;
	struct rings rings;

	grant_device_to_group();
	install_own_program(PROGRAM, mode);
	family_attach(&roots, 0, KINPERF_SCOPE_THREAD);
	become_user(USER);
	users = recording_family(SMALL_RING);
	child = start_exec(PROGRAM, argv);
	family_attach(&users, child.pid, KINPERF_SCOPE_TREE);
	child_finish(&child);

	expect_arguments(_metadata, records_of(&roots), argv, SIZE_MAX);
	rings = records_of(&users);
	EXPECT_EQ(!user_may_see, load(users.status->left_tasks));
	if (user_may_see) {
		expect_arguments(_metadata, rings, argv, SIZE_MAX);
		return;
	}
	EXPECT_EQ(0, rings_count(&rings, KINPERF_RECORD_ARGUMENTS));
	EXPECT_EQ(NULL, memmem(users.map, users.map->length, argv[2], strlen(argv[2])));
}

CASE(arguments, of_a_plain_program_go_to_an_ordinary_user)
{
	run_as_user(_metadata, 0755, true);
}

CASE(arguments, of_a_setuid_program_go_to_root_alone)
{
	run_as_user(_metadata, 04755, false);
}

CASE(arguments, of_an_unreadable_program_go_to_root_alone)
{
	run_as_user(_metadata, 0711, false);
}

int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "--end"))
		return 0;
	return test_harness_run(argc, argv);
}
