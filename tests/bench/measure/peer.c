// SPDX-License-Identifier: GPL-2.0
/* The peers, behind one interface, and the check that each really counted. */
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "measure.h"

static const struct peer peers[] = {
	{ "bare", PEER_BARE, 0, 0 },
	{ "inherit", PEER_INHERIT, 0, 0 },
	{ "inherit-per-cpu", PEER_INHERIT_PER_CPU, 0, 0 },
	{ "cgroup", PEER_CGROUP, 0, 0 },
	{ "kinperf", PEER_KINPERF, 1, 0 },
	{ "kinperf-4", PEER_KINPERF, 4, 0 },
	{ "kinperf-16", PEER_KINPERF, 16, 0 },
	{ "kinperf-own-counts", PEER_KINPERF, 1, KINPERF_CREATE_OWN_COUNTS },
	{ "kinperf-cgroup", PEER_KINPERF_CGROUP, 1, 0 },
};

const struct peer *find_peer(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(peers); i++)
		if (!strcmp(peers[i].name, name))
			return &peers[i];
	warnx("no peer is called '%s'; choose from:", name);
	for (size_t i = 0; i < ARRAY_SIZE(peers); i++)
		fprintf(stderr, "  %s\n", peers[i].name);
	exit(2);
}

struct kinperf_family *create_family(uint32_t flags)
{
	struct kinperf_options options = { .size = sizeof(options), .flags = flags };
	struct kinperf_error error;
	struct kinperf_family *family = kinperf_create(settings.events, &options, &error);

	if (!family)
		errx(1, "%s", error.message);
	return family;
}

void attach_caller(struct kinperf_family *family, enum kinperf_scope scope, long nr_expected)
{
	struct kinperf_attached attached;
	struct kinperf_error error;

	if (kinperf_attach(family, 0, scope, &attached, &error) < 0)
		errx(1, "%s", error.message);
	if (attached.joined != nr_expected)
		errx(1, "ATTACH took %u tasks, not %ld", attached.joined, nr_expected);
}

static void attach_target(const struct counting *counting, struct kinperf_family *family)
{
	struct kinperf_error error;
	int result;

	if (counting->peer->kind == PEER_KINPERF_CGROUP) {
		int cgroup = cgroup_adopt(counting->target);

		result = kinperf_attach_cgroup(family, cgroup, NULL, &error);
		close(cgroup);
	} else {
		result = kinperf_attach(family, counting->target, KINPERF_SCOPE_PROCESS, NULL,
					&error);
	}
	if (result < 0)
		errx(1, "%s", error.message);
}

void counting_start(struct counting *counting, const struct peer *peer, pid_t target)
{
	*counting = (struct counting){ .peer = peer, .target = target };
	if (peer->kind != PEER_BARE && !peer->nr_families)
		native_open(counting);
	for (int i = 0; i < peer->nr_families; i++) {
		counting->families[i] = create_family(peer->family_flags);
		attach_target(counting, counting->families[i]);
	}
}

static void read_family(struct kinperf_family *family, struct kinperf_total *totals)
{
	int result = kinperf_read(family, totals, NULL);

	if (result < 0)
		errx(1, "cannot read the family: %s", strerror(-result));
}

void counting_read(const struct counting *counting, struct kinperf_total *totals)
{
	if (counting->nr_groups)
		native_read(counting, totals);
	else
		read_family(counting->families[0], totals);
}

/* Any work has some of it, whereas not all work waits for I/O, say. */
static bool is_always_counted(const struct kinperf_event *event)
{
	if (event->type == KINPERF_TYPE_RESOURCE)
		return event->config == KINPERF_RESOURCE_PEAK_RSS ||
		       event->config == KINPERF_RESOURCE_RUNQUEUE_TIME;
	if (event->type == PERF_TYPE_SOFTWARE)
		return kinperf_event_is_clock(event);
	return event->type != PERF_TYPE_TRACEPOINT;
}

/* A peer that counts nothing is cheap for the wrong reason. */
static void check(const struct peer *peer, const struct kinperf_total *totals,
		  struct expected expected)
{
	for (size_t i = 0; i < kinperf_events_count(settings.events); i++) {
		const char *name = kinperf_events_name(settings.events, i);
		uint64_t minimum = is_always_counted(kinperf_events_at(settings.events, i));

		if (expected.minimum && !fnmatch(expected.events, name, 0))
			minimum = expected.minimum;
		if (totals[i].value < minimum)
			errx(1, "%s counted %llu %s, not at least %llu, so its cost means nothing",
			     peer->name, totals[i].value, name, (unsigned long long)minimum);
	}
}

void counting_finish(struct counting *counting, struct expected expected)
{
	struct kinperf_total totals[MAX_EVENTS];

	if (counting->nr_groups) {
		native_read(counting, totals);
		check(counting->peer, totals, expected);
		native_close(counting);
	}
	for (int i = 0; i < counting->peer->nr_families; i++) {
		read_family(counting->families[i], totals);
		check(counting->peer, totals, expected);
		kinperf_close(counting->families[i]);
	}
	if (counting->peer->kind == PEER_KINPERF_CGROUP)
		cgroup_release(counting->target);
}
