// SPDX-License-Identifier: GPL-2.0
/*
 * Processes are moved between two cgroups while their tasks are born, exec and die, and while other
 * families of theirs come and go. Whatever one cgroup misses, the other must have.
 */
#include "helpers/test.h"
#include "helpers/breeder.h"
#include "helpers/cgroup.h"
#include "helpers/random.h"
#include "helpers/ring.h"
#include "helpers/user.h"

#define BREEDERS 2
#define SIDES 2
#define LEAST_MOVES 30
/* This side also keeps resources. */
#define RIGHT 1

CGROUP_SUITE(cgroup_race);

static struct breeder breeders[BREEDERS];
static int sides[SIDES];

static void open_and_close_families(void)
{
	const struct kinperf_event events[] = {
		USER_FAULTS,
		SOFTWARE(TASK_CLOCK),
		RESOURCE(SYSTEM_CLOCK),
		RESOURCE(RSS),
		RESOURCE(OFFCPU_TIME, USER_ONLY, .sample_period = 5 * MS),
	};
	struct family families[4] = {};

	for (;;) {
		struct family *family = &random_of(families);

		if (family->map)
			family_close(family);
		*family = FAMILY(EVENT_ARRAY(events, one_in(2) ? 2 : ARRAY_SIZE(events)),
				 .records = KINPERF_RECORDS_MEMBER | KINPERF_RECORDS_ARGUMENTS,
				 .ring_size = getpagesize(),
				 .flags = one_in(2) ? KINPERF_CREATE_OWN_COUNTS : 0);
		if (one_in(2))
			family_attach_cgroup(family, random_of(sides));
		else
			try_attach(family, random_of(breeders).child.pid, random_below(3));
		sleep_ms(random_below(30));
		try_ioctl(family->fd, KINPERF_IOC_TAKE_PEAK,
			  &(struct kinperf_peak){ sizeof(struct kinperf_peak) });
		try_ioctl(family->fd, KINPERF_IOC_SAMPLE_WAITS,
			  &(struct kinperf_waits){ sizeof(struct kinperf_waits) });
	}
}

static pid_t start_rival(bool privileged)
{
	const pid_t pid = fork_tied();

	if (pid)
		return pid;
	random_seed(random_word() + privileged);
	if (!privileged) {
		grant_device_to_group();
		become_user(USER);
	}
	open_and_close_families();
	return 0;
}

/* What one side's records and members say, to be held against its totals and status. */
struct account {
	struct family family;
	struct rings rings;
	__u64 arrivals, departures, faults;
};

static void read_records(struct account *account)
{
	rings_drain(&account->rings);
	account->arrivals += rings_count(&account->rings, KINPERF_RECORD_MEMBER_BIRTH);
	for_each_record_of(KINPERF_RECORD_MEMBER_EXIT, record, &account->rings) {
		const void *member = &record_as(kinperf_member_record, record)->member;

		account->departures++;
		account->faults += ((const struct member *)member)->counts[0];
	}
	rings_forget(&account->rings);
}

static void check_account(struct __test_metadata *_metadata, struct account *account, int cgroup)
{
	const struct kinperf_status *status = account->family.status;
	struct member *members;
	const int count = family_members(&account->family, 16, &members);

	read_records(account);
	for (int i = 0; i < count; i++)
		account->faults += members[i].counts[0];
	EXPECT_COUNT("lost records", rings_lost(&account->rings), 0);
	EXPECT_COUNT("listed", count, cgroup_nr_threads(cgroup));
	EXPECT_COUNT("members", load(status->members), count);
	EXPECT_COUNT("arrivals", account->arrivals, load(status->born) + load(status->moved_in));
	EXPECT_COUNT("departures", account->departures, account->arrivals - count);
	EXPECT_COUNT("own faults", account->faults, family_count(&account->family, 0));
}

/* Once its last member has moved out, no memory and no wait may be left behind. */
static void check_emptied(struct __test_metadata *_metadata, const struct family *right)
{
	struct member *members;
	__u64 waited;

	for (int i = 0; i < BREEDERS; i++)
		cgroup_move(sides[!RIGHT], breeders[i].child.pid);
	ASSERT_EQ(0, family_members(right, 16, &members));
	waited = family_count(right, 2);
	outsider_await_burst();
	EXPECT_LT(0, load(right->status->peak_rss));
	EXPECT_COUNT("rss of an empty cgroup", family_count(right, 1), 0);
	EXPECT_COUNT("its waits, later", family_count(right, 2), waited);
}

static bool breeders_are_done(void)
{
	return breeder_is_done(&breeders[0]) && breeder_is_done(&breeders[1]);
}

CASE(cgroup_race, two_cgroups_add_up_to_their_parent_among_moves_births_and_closes)
{
	const struct kinperf_event events[] = { USER_FAULTS, RESOURCE(RSS), RESOURCE(OFFCPU_TIME) };
	const __u64 seed = choose_seed();
	const int parent = cgroup_open(".");
	struct account accounts[SIDES] = {};
	struct cgroup_oracle oracle;
	struct family whole;
	__u64 sum = 0;
	pid_t rivals[2];
	long moves = 0;

	random_seed(seed);
	sides[0] = cgroup_open("left");
	sides[1] = cgroup_open("right");
	for (int i = 0; i < BREEDERS; i++)
		breeders[i] = breeder_start(seed + i);
	for (int i = 0; i < 2; i++)
		rivals[i] = start_rival(i);
	for (int i = 0; i < SIDES; i++) {
		accounts[i].family = FAMILY(EVENT_ARRAY(events, i == RIGHT ? 3 : 1),
					    .flags = KINPERF_CREATE_OWN_COUNTS,
					    .records = KINPERF_RECORDS_MEMBER,
					    .ring_size = 4 << 20);
		accounts[i].rings = rings_of(&accounts[i].family);
		family_attach_cgroup(&accounts[i].family, sides[i]);
	}
	whole = FAMILY(EVENTS(USER_FAULTS));
	family_attach_cgroup(&whole, parent);
	oracle = cgroup_oracle_open(USER_FAULTS, parent);

	for (int i = 0; i < BREEDERS; i++) {
		cgroup_move(sides[0], breeders[i].child.pid);
		breeder_run(&breeders[i], scaled(400, 30000));
	}
	/* A move waits for a grace period, in which the breeders may do all of their work. */
	for (; !breeders_are_done() || moves < LEAST_MOVES; moves++) {
		cgroup_move(random_of(sides), random_of(breeders).child.pid);
		for (int i = 0; i < SIDES; i++)
			read_records(&accounts[i]);
		usleep(random_below(2000));
	}
	for (int i = 0; i < BREEDERS; i++)
		breeder_rest(&breeders[i]);

	printf("# %ld moves took %llu tasks out of the left cgroup\n", moves,
	       load(accounts[0].family.status->moved_out));
	EXPECT_LT(0, load(accounts[0].family.status->moved_out));
	for (int i = 0; i < SIDES; i++) {
		check_account(_metadata, &accounts[i], sides[i]);
		sum += family_count(&accounts[i].family, 0);
	}
	EXPECT_COUNT("the parent's faults", family_count(&whole, 0), cgroup_oracle_read(&oracle));
	EXPECT_COUNT("the two sides' faults", sum, family_count(&whole, 0));
	/* A task whose process moves in the middle of its birth may count as either. */
	EXPECT_COUNT("births and moves in", load(whole.status->born) + load(whole.status->moved_in),
		     BREEDERS + breeder_births(&breeders[0]) + breeder_births(&breeders[1]));
	printf("# %llu of them moves\n", load(whole.status->moved_in));
	EXPECT_COUNT("moves out of the parent", load(whole.status->moved_out), 0);
	check_emptied(_metadata, &accounts[RIGHT].family);
	for (int i = 0; i < 2; i++)
		EXPECT_EQ(0, waitpid(rivals[i], NULL, WNOHANG));
}

TEST_HARNESS_MAIN
