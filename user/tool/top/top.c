// SPDX-License-Identifier: GPL-2.0
/* kinperf top: its options, and when it collects and draws. */
#include <curses.h>
#include <stdlib.h>
#include <unistd.h>

#include "commands.h"
#include "family/events.h"
#include "family/family.h"
#include "family/rings.h"
#include "run/supervisor.h"
#include "util/array.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/stall.h"
#include "util/text.h"
#include "keys.h"
#include "terminal.h"

/* The first five are the columns that fit in a terminal of 80. */
#define DEFAULT_EVENTS \
	"task-clock,rss,runqueue-time,iowait-time,sleep-time,page-faults,cs,migrations"
#define DEFAULTS_WITHOUT_RESOURCES "task-clock,page-faults,cs,migrations"
#define MIN_INTERVAL_NS (100 * NSEC_PER_MSEC)

struct top {
	uint64_t interval_ns;
	uint32_t ring_size; /* 0 without -m */
	struct breakdown *breakdown;
	struct top_snapshot *latest;
	struct top_snapshot *shown; /* @latest, unless paused */
	struct top_display display;
};

static const struct option_spec specs[] = {
	{ 'e', "event", "EVENT,...",
	  "what to count (default: CPU time, memory, waits, faults and switches)" },
	{ 'I', "interval", "MS", "how often to refresh (default: 1000, at least 100)" },
	{ 'm', "mmap-pages", "PAGES", RING_OPTION_HELP },
	{},
};

static const struct foreign_option foreign[] = {
	{ 'd', NULL, "use -I MS to set how often top refreshes" },
	{ 'F', "freq", "top counts; kinperf record samples" },
	{ 'g', "call-graph", "top counts; kinperf record -g samples call chains" },
	{ 0, "stdio", "use kinperf stat -I 1000 --per-comm" },
	{},
};

static const struct command_syntax syntax = {
	.usage = "[OPTION...] -p PID | -t TID | -G CGROUP | [--] COMMAND [ARG...]",
	.summary = "Watch a process tree live, with its short-lived tasks. Press ? for the keys.",
	.foreign = foreign,
};

static void take_option(const struct given_option *option, void *context)
{
	struct top *top = context;

	if (option->key == 'e')
		events_append(&top->display.events, option->value);
	else if (option->key == 'm')
		top->ring_size = ring_size_of(option);
	else
		top->interval_ns = option_duration(option, NSEC_PER_MSEC, MIN_INTERVAL_NS);
}

static void show(struct top *top)
{
	if (!top->display.paused && top->shown != top->latest) {
		top_snapshot_free(top->shown);
		top->shown = top->latest;
	}
	stall_begin();
	if (top->shown)
		top_draw(&top->display, top->shown);
	stall_end();
}

static enum run_verdict collect(struct run *run)
{
	struct top *top = run->context;
	struct top_snapshot *previous = top->latest;

	top->latest = top_snapshot_take(run, top->display.events, top->breakdown, previous);
	if (previous != top->shown)
		top_snapshot_free(previous);
	top_terminal_trim();
	show(top);
	return RUN_CONTINUE;
}

static enum run_verdict feed(struct run *run)
{
	const struct top *top = run->context;

	breakdown_feed(top->breakdown);
	return RUN_CONTINUE;
}

static enum run_verdict read_keys(struct run *run)
{
	struct top *top = run->context;
	int key;

	/* A terminal that has hung up stays readable for ever. */
	if (!isatty(run->input_fd))
		return RUN_STOP;
	while ((key = getch()) != ERR)
		if (key != KEY_RESIZE && !top_take_key(&top->display, key))
			return RUN_STOP;
	show(top);
	return RUN_CONTINUE;
}

static enum run_verdict resize(struct run *run)
{
	top_terminal_resize();
	show(run->context);
	return RUN_CONTINUE;
}

static const struct run_hooks hooks = {
	.started = collect,
	.attached = feed,
	.records = feed,
	.tick = collect,
	.input = read_keys,
	.resized = resize,
};

static int watch_target(struct top *top, const struct target *target)
{
	struct kinperf_options options = { .ring_size = top->ring_size };
	struct run run = {
		.target = target,
		.hooks = &hooks,
		.context = top,
		.tick_ns = top->interval_ns,
	};
	int status;

	target_shape_family(target, &options);
	breakdown_configure(&options, true);
	if (!top->ring_size)
		breakdown_enlarge_rings(&options, kinperf_events_count(top->display.events));
	run.family = family_create(top->display.events, &options);
	top->breakdown = breakdown_new(&run, BREAKDOWN_KEEP_INTERVAL);

	/* Setting up the terminal can stall already. */
	supervisor_start();
	run.input_fd = top_terminal_take();
	status = run_target(&run);
	top_terminal_give_back();
	if (run.began)
		run_report(&run);
	breakdown_warn_of_losses(top->breakdown);

	if (top->shown != top->latest)
		top_snapshot_free(top->shown);
	top_snapshot_free(top->latest);
	breakdown_free(top->breakdown);
	kinperf_close(run.family);
	return status;
}

int top_main(int argc, char **argv)
{
	struct top top = { .interval_ns = NSEC_PER_SEC, .display.view = BREAKDOWN_TREE };
	struct target target = {};
	const struct option_group groups[] = {
		{ specs, take_option, &top },
		target_options(&target),
	};
	char *description;
	int status;

	target_finish(&target, parse_options(argc, argv, &syntax, groups, ARRAY_SIZE(groups)));
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		die("top needs a terminal; without one, use kinperf stat -I 1000 --per-comm");
	if (!top.display.events)
		events_append(&top.display.events,
			      module_info()->features & KINPERF_FEATURE_RESOURCES ?
				      DEFAULT_EVENTS :
				      DEFAULTS_WITHOUT_RESOURCES);
	events_prepare(top.display.events, NULL);
	description = target_describe(&target);
	top.display.title = text_for_terminal(description);
	free(description);

	status = watch_target(&top, &target);
	free(top.display.title);
	kinperf_events_free(top.display.events);
	target_free(&target);
	return status;
}
