// SPDX-License-Identifier: GPL-2.0
/* The times of members that keep switching and migrating, while another task keeps reading them. */
#include <sys/ioctl.h>

#include "helpers/test.h"
#include "helpers/holdup.h"
#include "helpers/resource.h"

#define PLAYERS 4

SUITE(resource_switch);
HOLDUP_SUITE(stopped_switch);

/* It wakes its partner, and now and then sleeps, runs or changes its CPU. */
static pid_t start_player(int from, int to)
{
	const int nr_cpus = device_info().nr_cpus;
	const pid_t pid = fork_tied();
	char ball;

	for (int round = 0; !pid; round++) {
		must(read(from, &ball, 1) == 1);
		if (round % 3 == 0)
			move_to_cpu((round / 3 + getpid()) % nr_cpus);
		if (round % 5 == 0)
			nap(1);
		if (round % 7 == 0)
			spin(MS / 2);
		must(write(to, &ball, 1) == 1);
	}
	return pid;
}

/* One way of asking a family for times, and how often its answers were wrong. */
struct reader {
	struct moment last_asked;
	long backwards, wrong_sums, wrong_lives;
};

struct watcher {
	struct family family;
	struct moment enabled;
	struct times total, own[PLAYERS];
	struct reader by_read, by_members;
};

/* Each family has its own rooms, so one may be overtaken in a switch and the other not. */
struct game {
	pid_t pids[PLAYERS];
	struct watcher watchers[2];
};

static void start_game(struct game *game)
{
	int pipes[PLAYERS][2];

	for (int i = 0; i < PLAYERS; i++)
		must(!pipe(pipes[i]));
	for (int i = 0; i < PLAYERS; i++) {
		game->pids[i] = start_player(pipes[i][0], pipes[i ^ 1][1]);
		await_asleep(game->pids[i]);
	}
	for (struct watcher *watcher = game->watchers; watcher < game->watchers + 2; watcher++) {
		watcher->family =
			FAMILY(TIME_EVENTS(), .publish_interval = 2 * MS,
			       .flags = KINPERF_CREATE_OWN_COUNTS | KINPERF_CREATE_DISABLED);
		for (int i = 0; i < PLAYERS; i++)
			family_attach(&watcher->family, game->pids[i], KINPERF_SCOPE_TREE);
		watcher->enabled = MOMENT_OF(family_enable(&watcher->family));
	}
	for (int i = 0; i < PLAYERS; i += 2)
		must(write(pipes[i][1], "", 1) == 1);
}

static void judge(struct reader *reader, struct times *latest, struct times times, int members,
		  struct moment enabled, struct moment asked)
{
	/* A switch that is under way on another CPU may show only in the next answer. */
	const struct moment complete_at = nr_online_cpus() > 1 ? reader->last_asked : asked;

	for (int i = 0; i < NR_TIMES; i++)
		reader->backwards += times.all[i] < latest->all[i];
	reader->wrong_sums += !parts_add_up(times);
	reader->wrong_lives += life_in(times) < members * shortest_between(enabled, complete_at) ||
			       life_in(times) > members * longest_between(enabled, asked);
	*latest = times;
}

static void watch(struct watcher *watcher, const pid_t pids[PLAYERS])
{
	const struct family *family = &watcher->family;
	struct member *members;
	struct moment asked;
	struct times times;

	asked = MOMENT_OF(times = family_times(family));
	judge(&watcher->by_read, &watcher->total, times, PLAYERS, watcher->enabled, asked);
	watcher->by_read.last_asked = asked;

	asked = MOMENT_OF(must(family_members(family, PLAYERS, &members) == PLAYERS));
	for (int i = 0; i < PLAYERS; i++)
		judge(&watcher->by_members, &watcher->own[i],
		      own_times(find_member(members, PLAYERS, pids[i])), 1, watcher->enabled,
		      asked);
	watcher->by_members.last_asked = asked;
	free(members);
}

/* Keeps asking for the second page of members. Unlike the first, it waits for no stopped CPU. */
static void start_overtaker(const struct family *family)
{
	struct member page[PLAYERS];
	struct kinperf_members request = {
		.size = sizeof(request),
		.buffer_size = sizeof(struct kinperf_member) + NR_TIMES * sizeof(__u64),
		.buffer = (uintptr_t)page,
	};

	if (fork_tied())
		return;
	must(!ioctl(family->fd, KINPERF_IOC_MEMBERS, &request));
	request.buffer_size = sizeof(page);
	for (;;) {
		struct kinperf_members again = request;

		must(!ioctl(family->fd, KINPERF_IOC_MEMBERS, &again));
	}
}

static void play(struct __test_metadata *_metadata, long rounds)
{
	struct game game = {};

	start_game(&game);
	start_overtaker(&game.watchers[0].family);
	for (long round = 0; round < rounds || switches_of(game.pids[0]) < 100; round++) {
		watch(&game.watchers[round % 3 == 0], game.pids);
		nap(round % 4 == 0);
	}
	for (struct watcher *watcher = game.watchers; watcher < game.watchers + 2; watcher++) {
		EXPECT_COUNT("totals that went back", watcher->by_read.backwards, 0);
		EXPECT_COUNT("totals whose parts do not add up", watcher->by_read.wrong_sums, 0);
		EXPECT_COUNT("totals that are not the lives", watcher->by_read.wrong_lives, 0);
		EXPECT_COUNT("own counts that went back", watcher->by_members.backwards, 0);
		EXPECT_COUNT("own counts whose parts do not add up", watcher->by_members.wrong_sums,
			     0);
		EXPECT_COUNT("own counts that are not a life", watcher->by_members.wrong_lives, 0);
	}
}

CASE(resource_switch, times_never_go_back_and_add_up_to_lives)
{
	play(_metadata, scaled(300, 30000));
}

CASE(stopped_switch, times_add_up_to_lives_although_cpus_stop_inside_switches)
{
	NEED(nr_online_cpus() > 1, "needs two CPUs");
	NEED_MODULE_AND(SWITCH_HOLDUP, "kprobes");
	holdup_begin(SWITCH_HOLDUP);
	play(_metadata, scaled(100, 1000));
	EXPECT_GT(test_module_get(SWITCH_HOLDUP, "stops"), 10);
}

TEST_HARNESS_MAIN
