// SPDX-License-Identifier: GPL-2.0
/*
 * Measures one row. Each round runs it bare and under each peer, and prints a line for each peer:
 * the row, the peer, its figure, and the same round's bare figure.
 */
#include <getopt.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "measure.h"

#define MAX_PEERS 8

/* The row's figure is a total: there is nothing to measure bare. */
#define ROW_TOTAL (1U << 0)
/* The row leaves parked threads behind, so it gets a process of its own. */
#define ROW_IN_CHILD (1U << 1)
/* The row's first round fills the kernel's caches, and is not reported. */
#define ROW_WARM_UP (1U << 2)
#define ROW_KINPERF_ONLY (1U << 3)

static const struct row {
	const char *name;
	double (*measure)(const struct peer *peer);
	unsigned int flags;
} rows[] = {
	{ "thread", row_thread, ROW_WARM_UP },
	{ "thread-undeferred", row_thread_undeferred, ROW_WARM_UP },
	{ "process", row_process, ROW_WARM_UP },
	{ "switch-inside", row_switch_inside, 0 },
	{ "switch-across", row_switch_across, 0 },
	{ "switch-outside", row_switch_outside, 0 },
	{ "fault-member", row_fault_member, 0 },
	{ "fault-outsider", row_fault_outsider, 0 },
	{ "new-page-member", row_new_page_member, ROW_WARM_UP },
	{ "new-page-outsider", row_new_page_outsider, ROW_WARM_UP },
	{ "syscall-member", row_syscall_member, 0 },
	{ "syscall-outsider", row_syscall_outsider, 0 },
	{ "spin", row_spin, 0 },
	{ "read", row_read, ROW_TOTAL | ROW_IN_CHILD },
	{ "read-mapped", row_read_mapped, ROW_TOTAL | ROW_KINPERF_ONLY },
	{ "open-close", row_open_close, ROW_TOTAL | ROW_WARM_UP },
	{ "attach", row_attach, ROW_TOTAL | ROW_IN_CHILD | ROW_KINPERF_ONLY },
	{ "memory-member", row_memory_member, ROW_IN_CHILD },
	{ "memory-adopted", row_memory_adopted, ROW_TOTAL | ROW_IN_CHILD | ROW_KINPERF_ONLY },
	{ "memory-adopted-processes", row_memory_adopted_processes,
	  ROW_TOTAL | ROW_IN_CHILD | ROW_KINPERF_ONLY },
	{ "memory-first", row_memory_first, ROW_TOTAL | ROW_WARM_UP },
	{ "memory-further", row_memory_further, ROW_TOTAL | ROW_WARM_UP },
};

/* perf's scheduler hooks and kinperf's probes both stay on for a second after the last close. */
struct settings settings = { .operations = 1000, .members = 1, .settle_seconds = 2 };

static const struct row *row;
static const char *label;
static const struct peer *peers[MAX_PEERS];
static int nr_peers;
static long nr_rounds = 1;

static void usage(void)
{
	fputs("Usage: measure ROW [--peers NAME,...] [--rounds N] [--operations N] [--members N]\n"
	      "               [--events LIST] [--label TEXT] [--settle SECONDS] [--profiled]\n"
	      "       measure {threads|ping-pong|churn|spin|park|sleepers|serve} N\n"
	      "       measure elapsed ROOT COMMAND...\nRows:",
	      stderr);
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		fprintf(stderr, " %s", rows[i].name);
	fputc('\n', stderr);
	exit(2);
}

static void add_peers(char *names)
{
	for (char *name; (name = strsep(&names, ","));) {
		if (nr_peers == MAX_PEERS)
			errx(2, "more than %d peers; split them over two runs", MAX_PEERS);
		peers[nr_peers++] = find_peer(name);
	}
}

static void set_events(const char *text)
{
	struct kinperf_error error;

	settings.events = kinperf_events_new();
	if (!settings.events)
		err(1, "kinperf_events_new");
	if (kinperf_events_parse(settings.events, text, &error) < 0)
		errx(2, "%s", error.message);
	if (kinperf_events_count(settings.events) > MAX_EVENTS)
		errx(2, "more than %d events; name fewer", MAX_EVENTS);
}

static void parse_options(int argc, char **argv)
{
	static const struct option options[] = {
		{ "peers", required_argument, NULL, 'p' },
		{ "rounds", required_argument, NULL, 'r' },
		{ "operations", required_argument, NULL, 'n' },
		{ "members", required_argument, NULL, 'm' },
		{ "events", required_argument, NULL, 'e' },
		{ "label", required_argument, NULL, 'l' },
		{ "settle", required_argument, NULL, 'w' },
		{ "profiled", no_argument, NULL, 's' },
		{},
	};
	const char *events = "task-clock,context-switches,cpu-migrations,page-faults";
	int option;

	while ((option = getopt_long(argc, argv, "", options, NULL)) != -1) {
		if (option == 'p')
			add_peers(optarg);
		else if (option == 'r')
			nr_rounds = parse_count(optarg);
		else if (option == 'n')
			settings.operations = parse_count(optarg);
		else if (option == 'm')
			settings.members = parse_count(optarg);
		else if (option == 'e')
			events = optarg;
		else if (option == 'l')
			label = optarg;
		else if (option == 'w')
			settings.settle_seconds = parse_count(optarg);
		else if (option == 's')
			settings.profiled = true;
		else
			usage();
	}
	for (size_t i = 0; i < ARRAY_SIZE(rows) && optind == argc - 1; i++)
		if (!strcmp(rows[i].name, argv[optind]))
			row = &rows[i];
	if (!row)
		usage();
	if (!nr_peers)
		peers[nr_peers++] = find_peer("kinperf");
	for (int i = 0; i < nr_peers; i++)
		if (row->flags & ROW_KINPERF_ONLY && peers[i]->kind != PEER_KINPERF)
			errx(2, "%s has no %s; use --peers kinperf", peers[i]->name, row->name);
	set_events(events);
}

static double measure_in_child(const struct peer *peer)
{
	double figure;
	int fds[2];
	pid_t pid;

	MUST(pipe(fds));
	pid = fork_helper();
	if (!pid) {
		figure = row->measure(peer);
		MUST(write(fds[1], &figure, sizeof(figure)));
		_exit(0);
	}
	reap(pid);
	MUST(read(fds[0], &figure, sizeof(figure)));
	close(fds[0]);
	close(fds[1]);
	return figure;
}

static double measure(const struct peer *peer)
{
	double figure = row->flags & ROW_IN_CHILD ? measure_in_child(peer) : row->measure(peer);

	sleep(settings.settle_seconds);
	return figure;
}

/* The order rotates, so that no peer always follows the same one. Bare has the last index. */
static void run_round(long round, bool report)
{
	/* The profile of a tool takes its bare timing from another run. */
	bool is_alone = settings.profiled && peers[0]->kind == PEER_BARE;
	int nr_phases = nr_peers + !(row->flags & ROW_TOTAL || is_alone);
	double figures[MAX_PEERS + 1] = {};

	for (int phase = 0; phase < nr_phases; phase++) {
		int i = (phase + round + nr_peers) % nr_phases;

		figures[i] = measure(i < nr_peers ? peers[i] : find_peer("bare"));
	}
	for (int i = 0; report && i < nr_peers; i++)
		dprintf(STDOUT_FILENO, "%s\t%s\t%.2f\t%.2f\n", label ?: row->name, peers[i]->name,
			figures[i], figures[nr_peers]);
}

int main(int argc, char **argv)
{
	if (argc > 1 && run_workload(argc - 1, argv + 1))
		return 0;
	parse_options(argc, argv);
	cgroups_enter();
	pin_to_one_cpu();
	set_policy(SCHED_FIFO);

	if (row->flags & ROW_WARM_UP && !settings.profiled)
		run_round(0, false);
	for (long round = 0; round < nr_rounds; round++)
		run_round(round, true);
	return 0;
}
