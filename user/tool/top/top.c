// SPDX-License-Identifier: GPL-2.0
/* kinperf top: its options, its keys, and when it collects and draws. */
#include <ctype.h>
#include <curses.h>
#include <limits.h>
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
#include "draw.h"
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
	.usage = "[OPTION...] -p PID | -G CGROUP | [--] COMMAND [ARG...]",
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

static void set_view(struct top_display *display, enum breakdown_view view)
{
	display->view = view;
	display->first_row = 0;
}

/* The columns are the events and then the name, and wrap around. */
static void move_sort(struct top_display *display, bool forward)
{
	const size_t nr_events = kinperf_events_count(display->events);
	size_t column = display->sort == BREAKDOWN_BY_NAME ? nr_events : display->sort;

	column = (column + (forward ? 1 : nr_events)) % (nr_events + 1);
	display->sort = column == nr_events ? BREAKDOWN_BY_NAME : column;
	display->first_row = 0;
}

static void take_scroll_key(struct top_display *display, int key)
{
	if (key == KEY_UP || key == KEY_DOWN)
		display->first_row += key == KEY_UP ? -1 : 1;
	else if (key == KEY_PPAGE || key == KEY_NPAGE)
		display->first_row += key == KEY_PPAGE ? -display->page_rows : display->page_rows;
	else if (key == KEY_HOME || key == KEY_END)
		display->first_row = key == KEY_HOME ? 0 : INT_MAX;
}

static void take_key(struct top_display *display, int key)
{
	switch (key) {
	case 't':
		set_view(display, BREAKDOWN_TREE);
		break;
	case 'p':
		set_view(display, BREAKDOWN_PROCESS);
		break;
	case 'r':
		set_view(display, BREAKDOWN_THREAD);
		break;
	case 'n':
		set_view(display, BREAKDOWN_COMM);
		break;
	case '\t':
		set_view(display, (display->view + 1) % TOP_VIEWS);
		break;
	case '<':
	case KEY_LEFT:
		move_sort(display, false);
		break;
	case '>':
	case 's':
	case KEY_RIGHT:
		move_sort(display, true);
		break;
	case ' ':
		display->paused = !display->paused;
		break;
	case '?':
	case 'h':
	case KEY_F(1):
		display->help = true;
		break;
	default:
		take_scroll_key(display, key);
	}
}

static enum run_verdict read_keys(struct run *run)
{
	struct top *top = run->context;
	int key;

	/* A terminal that has hung up stays readable for ever. */
	if (!isatty(run->input_fd))
		return RUN_STOP;
	while ((key = getch()) != ERR) {
		if (key == KEY_RESIZE)
			continue;
		if (!top->display.help && (key == 'q' || key == 'Q'))
			return RUN_STOP;
		if (top->display.help)
			top->display.help = false;
		else
			take_key(&top->display, isascii(key) ? tolower(key) : key);
	}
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
