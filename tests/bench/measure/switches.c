// SPDX-License-Identifier: GPL-2.0
/* Rows: two processes on one CPU pass a byte through pipes. An operation is there and back. */
#include <unistd.h>

#include "measure.h"

struct partner {
	pid_t pid;
	int to, from;
};

static struct partner start_partner(void)
{
	int there[2], back[2];
	char byte;
	pid_t pid;

	MUST(pipe(there));
	MUST(pipe(back));
	pid = fork_helper();
	if (!pid) {
		while (MUST(read(there[0], &byte, 1)) && byte)
			MUST(write(back[1], &byte, 1));
		_exit(0);
	}
	close(there[0]);
	close(back[1]);
	return (struct partner){ pid, there[1], back[0] };
}

static void pass_byte(long count, void *context)
{
	const struct partner *partner = context;
	char byte = 1;

	while (count--) {
		MUST(write(partner->to, &byte, 1));
		MUST(read(partner->from, &byte, 1));
	}
}

static double time_and_dismiss(struct partner partner)
{
	double figure = time_each(pass_byte, &partner) / 2;

	MUST(write(partner.to, "", 1));
	reap(partner.pid);
	close(partner.to);
	close(partner.from);
	return figure;
}

/* For a tool that counts the whole program. */
double time_ping_pong(void)
{
	return time_and_dismiss(start_partner());
}

static double time_switches(struct partner partner, struct observer observer)
{
	double figure = time_and_dismiss(partner);

	observer_finish(observer);
	return figure;
}

static struct expected switches_by(long nr_members)
{
	return (struct expected){ "context-switches", nr_members * settings.operations };
}

double row_switch_inside(const struct peer *peer)
{
	struct observer observer = observe_caller(peer, switches_by(2));

	return time_switches(start_partner(), observer);
}

/* The partner is born before the counting starts, so it stays an outsider. */
double row_switch_across(const struct peer *peer)
{
	struct partner partner = start_partner();

	return time_switches(partner, observe_caller(peer, switches_by(1)));
}

double row_switch_outside(const struct peer *peer)
{
	struct observer observer = observe_others(peer, "context-switches");

	return time_switches(start_partner(), observer);
}
