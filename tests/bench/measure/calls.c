// SPDX-License-Identifier: GPL-2.0
/* Rows: the whole cost of a call, made by a member while the other members sleep. */
#include <unistd.h>

#include "measure.h"

static void read_totals(long count, void *counting)
{
	struct kinperf_total totals[MAX_EVENTS];

	while (count--)
		counting_read(counting, totals);
}

static void read_mapping(long count, void *context)
{
	const struct counting *counting = context;
	struct kinperf_total totals[MAX_EVENTS];

	while (count--)
		if (kinperf_read_mapped(counting->families[0], totals, NULL) < 0)
			errx(1, "the family had a failure");
}

static double time_reads(const struct peer *peer, operations_fn *read_often)
{
	struct expected switches = { "context-switches", settings.members - 1 };
	struct counting counting;
	double figure;

	counting_start(&counting, peer, getpid());
	park_threads(settings.members - 1);
	/* The kernel's deferred work for the above must not land in the reads. */
	sleep(1);
	figure = time_each(read_often, &counting);
	counting_finish(&counting, switches);
	return figure;
}

double row_read(const struct peer *peer)
{
	if (peer->kind == PEER_BARE)
		errx(2, "bare has nothing to read; name another peer");
	return time_reads(peer, read_totals);
}

double row_read_mapped(const struct peer *peer)
{
	return time_reads(peer, read_mapping);
}

static void open_read_and_close(long count, void *peer)
{
	struct counting counting;
	pid_t self = getpid();

	while (count--) {
		counting_start(&counting, peer, self);
		counting_finish(&counting, (struct expected){});
	}
}

/* The caller counts itself for a moment, again and again, while nothing else is counted. */
double row_open_close(const struct peer *peer)
{
	return time_each_from_rest(open_read_and_close, (void *)peer);
}

/* One ATTACH of a process with settings.members threads. */
double row_attach(const struct peer *peer)
{
	struct kinperf_family *family;
	uint64_t start, elapsed;

	park_threads(settings.members - 1);
	family = create_family(peer->family_flags);
	sleep(1);
	start = now();
	attach_caller(family, KINPERF_SCOPE_TREE, settings.members);
	elapsed = now() - start;
	kinperf_close(family);
	return (double)elapsed;
}
