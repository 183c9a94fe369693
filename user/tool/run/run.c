// SPDX-License-Identifier: GPL-2.0
/* The main thread's part of a run: calling the hooks that may write output. */
#include "run.h"

#include <poll.h>

#include "util/clock.h"
#include "attach.h"
#include "supervisor.h"

enum source {
	SOURCE_NEWS,
	SOURCE_FAMILY,
	SOURCE_INPUT,
	NR_SOURCES
};

struct loop {
	struct run *run;
	bool family_ended;
	uint64_t tick_at;
};

static void call_hook(struct run *run, run_hook_fn *hook)
{
	if (hook && run->began)
		supervisor_obey(hook(run));
}

static void handle_family(struct loop *loop, short events, bool failed)
{
	struct run *run = loop->run;

	if (events & POLLERR)
		kinperf_ack(run->family);
	if (events & POLLERR || failed)
		call_hook(run, run->hooks->failure);
	if (events & (POLLIN | POLLHUP))
		call_hook(run, run->hooks->records);
	if (events & POLLHUP)
		loop->family_ended = true;
}

static void tick_if_due(struct loop *loop)
{
	struct run *run = loop->run;
	const uint64_t now = now_ns();

	if (run->stopped || run->end_ns) {
		loop->tick_at = NEVER;
	} else if (now >= loop->tick_at) {
		call_hook(run, run->hooks->tick);
		if (run->tick_ns)
			loop->tick_at += ((now - loop->tick_at) / run->tick_ns + 1) * run->tick_ns;
		else
			loop->tick_at = NEVER;
	}
}

/* Returns whether the run goes on. */
static bool step(struct loop *loop)
{
	struct run *run = loop->run;
	struct pollfd sources[NR_SOURCES] = {
		[SOURCE_NEWS] = { .fd = supervisor_fd(), .events = POLLIN },
		[SOURCE_FAMILY] = { .fd = loop->family_ended ? -1 : kinperf_fd(run->family),
				    .events = run->hooks->records ? POLLIN : 0 },
		[SOURCE_INPUT] = { .fd = run->hooks->input ? run->input_fd : -1, .events = POLLIN },
	};

	poll_until(sources, NR_SOURCES, loop->tick_at);

	const unsigned int news = sources[SOURCE_NEWS].revents ? supervisor_news() : 0;

	if (news & NEWS_ATTACHED)
		call_hook(run, run->hooks->attached);
	if (news & NEWS_RESIZED)
		call_hook(run, run->hooks->resized);
	handle_family(loop, sources[SOURCE_FAMILY].revents, news & NEWS_FAILURE);
	if (sources[SOURCE_INPUT].revents)
		call_hook(run, run->hooks->input);
	tick_if_due(loop);
	return !(news & NEWS_OVER);
}

int run_target(struct run *run)
{
	const struct target *target = run->target;
	struct loop loop = { .run = run };

	supervisor_start();
	if (target_is_running(target))
		attach_target(run);
	supervisor_take(run);
	if (target_is_running(target) && run->hooks->attached)
		supervisor_obey(run->hooks->attached(run));
	supervisor_launch();
	/* As in perf, intervals begin after the delay. */
	loop.tick_at = deadline_after(run->start_ns + target->delay_ns, run->tick_ns);
	call_hook(run, run->hooks->started);
	while (step(&loop))
		continue;
	attach_finish(run);
	call_hook(run, run->hooks->records);
	return run->exit_code;
}
