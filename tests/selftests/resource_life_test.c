// SPDX-License-Identifier: GPL-2.0
/* A member's times cover its life in the enabled family, wherever that begins and ends. */
#include "helpers/test.h"
#include "helpers/cgroup.h"
#include "helpers/resource.h"
#include "helpers/user.h"

SUITE(resource_life);
CGROUP_SUITE(resource_cgroup);

/* The family has had this one member since that moment, and no other. */
#define EXPECT_ONE_LIFE(what, family, since) expect_one_life(_metadata, what, family, since)

static void expect_one_life(struct __test_metadata *_metadata, const char *what,
			    const struct family *family, struct moment since)
{
	struct times times;
	const struct moment asked = MOMENT_OF(times = family_times(family));

	EXPECT_LASTED(what, life_in(times), since, asked);
	EXPECT_TRUE(parts_add_up(times));
}

CASE(resource_life, born_member_is_counted_from_its_birth_to_its_exit)
{
	const struct family family = FAMILY(TIME_EVENTS(), WITH_OWN_COUNTS);
	struct moment *seen = shared_memory(4 * sizeof(*seen));
	struct moment *born = &seen[0], *asleep = &seen[1], *awake = &seen[2], *ended = &seen[3];
	struct rings rings = rings_of(&family);
	struct times times;
	pid_t pid;

	family_attach(&family, 0, KINPERF_SCOPE_THREAD);
	born->earliest = now();
	pid = fork_tied();
	if (!pid) {
		born->latest = now();
		spin(20 * MS);
		asleep->earliest = now();
		sleep_ms(60);
		awake->latest = now();
		spin(20 * MS);
		ended->earliest = now();
		_exit(0);
	}
	reap(pid);
	ended->latest = now();
	rings_drain(&rings);
	times = own_times(recorded_member(&rings, KINPERF_RECORD_MEMBER_EXIT, pid));
	EXPECT_LASTED("its life", life_in(times), *born, *ended);
	/* A delay on its way to sleep shortens the sleep itself, but not the call. */
	EXPECT_BETWEEN("its sleep", times.sleep, 1, longest_between(*asleep, *awake));
}

static pid_t start_spinner(int cpu)
{
	struct child child;

	if (child_fork(&child)) {
		must(!move_to_cpu(cpu));
		spin(MS);
		child_pause();
		spin(MS);
		/* It says that it runs, without a pause. */
		must(!kill(getppid(), SIGUSR1));
		for (;;)
			spin(SECOND);
	}
	child_step(&child);
	child_release(&child);
	return child.pid;
}

/* With a CPU for the test, one of the two is running as they are adopted. The other is runnable. */
CASE(resource_life, members_adopted_running_or_runnable_never_sleep)
{
	const struct family family = FAMILY(TIME_EVENTS(), WITH_OWN_COUNTS);
	struct moment attached[2];
	sigset_t running;
	pid_t pids[2];

	must(!move_to_cpu(online_cpu(0)));
	sigemptyset(&running);
	sigaddset(&running, SIGUSR1);
	must(!sigprocmask(SIG_BLOCK, &running, NULL));
	for (int i = 0; i < 2; i++) {
		pids[i] = start_spinner(last_cpu());
		must(TEMP_FAILURE_RETRY(sigwaitinfo(&running, NULL)) == SIGUSR1);
	}
	for (int i = 0; i < 2; i++)
		attached[i] = MOMENT_OF(family_attach(&family, pids[i], KINPERF_SCOPE_TREE));
	for (int i = 0; i < 2; i++) {
		struct member member;
		struct moment asked;

		ASSERT_TRUE(eventually(({
			asked = MOMENT_OF(member = family_member(&family, pids[i]));
			own_times(&member).cpu > 20 * MS &&own_times(&member).runqueue > 20 * MS;
		})));
		EXPECT_LASTED("its life", life_in(own_times(&member)), attached[i], asked);
		EXPECT_COUNT("its sleep", own_times(&member).sleep, 0);
	}
}

CASE(resource_life, nothing_grows_while_the_family_is_disabled)
{
	const struct family family =
		FAMILY(TIME_EVENTS(), .flags = KINPERF_CREATE_OWN_COUNTS | KINPERF_CREATE_DISABLED);
	const struct child child = toucher_start(100);
	__u64 shortest = 0, longest = 0;
	struct times kept = {}, times;
	struct member member;

	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	/* The bits say whether it wakes while disabled and while enabled, so waits span each edge. */
	for (int round = 0; round < 4; round++) {
		struct moment enabled, disabled;

		if (round & 1)
			child_step(&child);
		outsider_await_burst();
		times = family_times(&family);
		EXPECT_EQ(0, memcmp(&kept, &times, sizeof(times)));

		enabled = MOMENT_OF(family_enable(&family));
		outsider_await_burst();
		if (round & 2)
			child_step(&child);
		disabled = MOMENT_OF(family_disable(&family));
		shortest += shortest_between(enabled, disabled);
		longest += longest_between(enabled, disabled);
		kept = family_times(&family);
		EXPECT_BETWEEN("its life while enabled", life_in(kept), shortest, longest);
		EXPECT_TRUE(parts_add_up(kept));
	}
	child_step(&child);
	member = family_member(&family, child.pid);
	for (int i = 0; i < NR_TIMES; i++)
		EXPECT_COUNT("an own time", member.counts[i], kept.all[i]);
}

CASE(resource_life, wait_before_the_enabling_exec_is_left_out)
{
	const struct family family = FAMILY(TIME_EVENTS(), .flags = KINPERF_CREATE_ENABLE_ON_EXEC);
	struct child child;
	struct moment run;

	if (child_fork(&child)) {
		execl("/bin/true", "true", NULL);
		_exit(1);
	}
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	sleep_ms(200);
	EXPECT_COUNT("its life before the exec", life_in(family_times(&family)), 0);
	run = MOMENT_OF(child_finish(&child));
	EXPECT_BETWEEN("its life after", life_in(family_times(&family)), 1,
		       longest_between(run, run));
}

CASE(resource_life, each_of_a_tasks_families_has_its_own_span)
{
	struct family first = FAMILY(TIME_EVENTS(), WITH_OWN_COUNTS);
	const struct family second = FAMILY(TIME_EVENTS(), WITH_OWN_COUNTS);
	const struct family third = FAMILY(TIME_EVENTS());
	const struct family plain = FAMILY(EVENTS(USER_FAULTS));
	const struct child child = toucher_start(50);
	struct moment in_first, in_second, in_third, asked;
	struct member member;

	family_attach(&plain, child.pid, KINPERF_SCOPE_TREE);
	outsider_await_burst();
	in_first = MOMENT_OF(family_attach(&first, child.pid, KINPERF_SCOPE_TREE));
	outsider_await_burst();
	in_second = MOMENT_OF(family_attach(&second, child.pid, KINPERF_SCOPE_TREE));
	outsider_await_burst();
	EXPECT_ONE_LIFE("in the first family", &first, in_first);
	EXPECT_ONE_LIFE("in the second", &second, in_second);
	child_step(&child);
	outsider_await_burst();
	EXPECT_ONE_LIFE("in the first, after a step", &first, in_first);

	family_close(&first);
	await_teardowns();
	in_third = MOMENT_OF(family_attach(&third, child.pid, KINPERF_SCOPE_TREE));
	outsider_await_burst();
	EXPECT_ONE_LIFE("in the second, without the first", &second, in_second);
	child_step(&child);
	EXPECT_ONE_LIFE("in the second, after a step", &second, in_second);
	EXPECT_ONE_LIFE("in the third", &third, in_third);
	asked = MOMENT_OF(member = family_member(&second, child.pid));
	EXPECT_LASTED("its own in the second", life_in(own_times(&member)), in_second, asked);
	EXPECT_COUNT("faults in a family without resources", family_count(&plain, 0), 100);
}

static void do_a_bit_of_everything(void)
{
	char byte;

	touch_pages(100);
	must(read(open("/dev/zero", O_RDONLY), &byte, 1) == 1);
	spin(10 * MS);
	nap(3);
}

CASE(resource_life, event_that_is_named_twice_counts_the_same_twice)
{
	struct kinperf_event events[2 * NR_RESOURCES];
	const int count = list_resources(events);
	const struct member *own;
	struct family family;
	struct totals totals;
	struct rings rings;
	struct child child;

	for (int i = 0; i < count; i++)
		events[count + i] = EVENT(KINPERF_TYPE_RESOURCE, events[i].config,
					  .flags = i % 2 ? KINPERF_EVENT_EXCLUDE_KERNEL : 0);
	family = FAMILY(EVENT_ARRAY(events, 2 * count), WITH_OWN_COUNTS);
	rings = rings_of(&family);
	if (child_fork(&child)) {
		do_a_bit_of_everything();
		_exit(0);
	}
	family_attach(&family, child.pid, KINPERF_SCOPE_TREE);
	totals = family_read(&family);
	for (int i = 0; i < count; i++)
		EXPECT_EQ(totals.event[i].value, totals.event[count + i].value);

	child_finish(&child);
	totals = family_read(&family);
	rings_drain(&rings);
	own = recorded_member(&rings, KINPERF_RECORD_MEMBER_EXIT, child.pid);
	EXPECT_LT(0, totals.event[KINPERF_RESOURCE_SLEEP_TIME].value);
	for (int i = 0; i < count; i++) {
		EXPECT_COUNT("the second total", totals.event[count + i].value,
			     totals.event[i].value);
		EXPECT_EQ(own->counts[i], own->counts[count + i]);
	}
}

CASE(resource_life, event_alone_counts_as_it_does_among_the_others)
{
	struct kinperf_event events[NR_RESOURCES];
	const int count = list_resources(events);

	for (int i = 0; i < count; i++) {
		const struct family alone = FAMILY(EVENT_ARRAY(&events[i], 1));
		struct family all = FAMILY(EVENT_ARRAY(events, count));
		const __u64 config = events[i].config;
		struct child child;
		__u64 slack = 0;
		struct moment in;

		if (child_fork(&child)) {
			do_a_bit_of_everything();
			_exit(0);
		}
		in = MOMENT_OF({
			family_attach(&all, child.pid, KINPERF_SCOPE_TREE);
			family_attach(&alone, child.pid, KINPERF_SCOPE_TREE);
		});
		child_finish(&child);
		/* It slept in one family before it joined the other. */
		if (config == KINPERF_RESOURCE_SLEEP_TIME || config == KINPERF_RESOURCE_OFFCPU_TIME)
			slack = longest_between(in, in);
		EXPECT_NEAR("alone", family_count(&alone, 0), family_count(&all, i), slack);
		family_close(&all);
	}
}

CASE(resource_life, ordinary_user_counts_every_resource_without_a_filter)
{
	struct kinperf_event events[NR_RESOURCES];
	const int count = list_resources(events);
	struct family family, all;
	struct moment since;
	struct child child;

	grant_device_to_group();
	become_user(USER);
	child = toucher_start(100);
	family = FAMILY(TIME_EVENTS());
	all = FAMILY(EVENT_ARRAY(events, count));
	ASSERT_FALSE(all.status->flags & KINPERF_STATUS_PRIVILEGED);
	family_attach(&all, child.pid, KINPERF_SCOPE_TREE);
	since = MOMENT_OF(family_attach(&family, child.pid, KINPERF_SCOPE_TREE));
	child_step(&child);
	outsider_await_burst();
	EXPECT_ONE_LIFE("its life", &family, since);
	EXPECT_LT(0, load(all.status->rss));
}

/* A task that sleeps through a move has joined or left by the next MEMBERS. */
static int move_and_list(const struct family *family, int cgroup, pid_t pid)
{
	struct member *members;
	int count;

	cgroup_move(cgroup, pid);
	count = family_members(family, 4, &members);
	free(members);
	return count;
}

CASE(resource_cgroup, sleeper_is_counted_only_while_it_is_inside)
{
	const struct family family = FAMILY(TIME_EVENTS(RESOURCE(RSS)), WITH_OWN_COUNTS);
	const int inside = cgroup_open("inside"), outside = cgroup_open("outside");
	const struct child child = toucher_start(10);
	struct rings rings = rings_of(&family);
	__u64 before = 0;

	family_attach_cgroup(&family, inside);
	for (int stay = 0; stay < 3; stay++) {
		struct moment in, out;
		struct times own;
		__u64 life;

		in = MOMENT_OF(must(move_and_list(&family, inside, child.pid) == 1));
		outsider_await_burst();
		if (stay == 1)
			child_step(&child);
		EXPECT_LT(0, family_count(&family, NR_TIMES));
		out = MOMENT_OF(must(move_and_list(&family, outside, child.pid) == 0));
		outsider_await_burst();
		if (stay == 1)
			child_step(&child);

		life = life_in(family_times(&family)) - before;
		EXPECT_LASTED("its stay", life, in, out);
		EXPECT_COUNT("memory once it has left", family_count(&family, NR_TIMES), 0);
		rings_drain(&rings);
		own = own_times(recorded_member(&rings, KINPERF_RECORD_MEMBER_EXIT, child.pid));
		EXPECT_COUNT("its own times", life_in(own), life);
		rings_forget(&rings);
		before += life;
	}
}

TEST_HARNESS_MAIN
