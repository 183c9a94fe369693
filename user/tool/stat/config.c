// SPDX-License-Identifier: GPL-2.0
#include "config.h"

#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "breakdown/invocation.h"
#include "family/events.h"
#include "family/rings.h"
#include "util/alloc.h"
#include "util/array.h"
#include "util/clock.h"
#include "util/message.h"

enum {
	OPTION_APPEND = OPTION_LONG_ONLY,
	OPTION_LOG_FD,
	OPTION_NO_BIG_NUM,
	OPTION_INTERVAL_COUNT,
	OPTION_PRE,
	OPTION_POST,
	OPTION_BUDGET,
	OPTION_BUDGET_SIGNAL,
	OPTION_KILL_AFTER,
	OPTION_ALL_USER,
	OPTION_ALL_KERNEL,
	OPTION_RESOURCES,
	OPTION_SCALE,
	OPTION_NO_SCALE,
	OPTION_WARMUP,
	OPTION_SUMMARY,
	OPTION_SORT,
	OPTION_TOP,
	OPTION_NO_ARGV,
	OPTION_SPLIT, /* plus an enum stat_split */
};

static const struct option_spec specs[] = {
	{ 'e', "event", "EVENT,...", "count these; 'kinperf list' shows the names" },
	{ OPTION_RESOURCES, "resources", NULL, "add time running and waiting, memory and bytes" },
	{ 'd', "detailed", NULL, "add cache events; -dd and -ddd add more" },
	{ 'n', "null", NULL, "count no default events; give only the times and tasks" },
	{ OPTION_ALL_USER, "all-user", NULL, "count only user mode, as :u does" },
	{ OPTION_ALL_KERNEL, "all-kernel", NULL, "count only kernel mode, as :k does" },
	{ OPTION_SCALE, "scale", NULL, "let default events take turns under -x and -j too" },
	{ OPTION_NO_SCALE, "no-scale", NULL, "print what was counted in turns, not an estimate" },
	{ 'I', "interval-print", "MS", "print the counts of each interval" },
	{ OPTION_INTERVAL_COUNT, "interval-count", "N", "stop after N intervals" },
	{ 'r', "repeat", "N", "print the mean of N runs; 0 runs until Ctrl-C" },
	{ OPTION_WARMUP, "warmup", "N", "first make N runs that are left out" },
	{ OPTION_PRE, "pre", "SHELL", "run this, uncounted, before each run" },
	{ OPTION_POST, "post", "SHELL", "run this, uncounted, after each run" },
	{ 'A', "no-aggr", NULL, "split the counts by CPU" },
	{ OPTION_SPLIT + SPLIT_CPU, "per-cpu", NULL, "the same as -A" },
	{ OPTION_SPLIT + SPLIT_COMM, "per-comm", NULL, "split them by program name" },
	{ OPTION_SPLIT + SPLIT_COMMAND, "per-command", NULL, "split them by command line" },
	{ OPTION_SPLIT + SPLIT_PROCESS, "per-process", NULL, "split them by process" },
	{ OPTION_SPLIT + SPLIT_THREAD, "per-thread", NULL, "split them by thread" },
	{ OPTION_SPLIT + SPLIT_TREE, "tree", NULL, "show a tree with own and inclusive counts" },
	{ OPTION_SORT, "sort", "KEY", "order the rows by an event, or by 'wall' time" },
	{ OPTION_TOP, "top", "N", "show only the first N rows" },
	{ OPTION_NO_ARGV, "no-argv", NULL, NO_ARGV_HELP },
	{ 'm', "mmap-pages", "PAGES", RING_OPTION_HELP },
	{ OPTION_BUDGET, "limit", "EVENT=N", "kill every member once the sum passes N; exit 124" },
	{ OPTION_BUDGET_SIGNAL, "limit-signal", "SIG", "send this instead of KILL" },
	{ OPTION_KILL_AFTER, "kill-after", "TIME",
	  "then KILL what is left after so long, such as 5s" },
	{ 'x', "field-separator", "SEP", "print perf's CSV" },
	{ 'j', "json-output", NULL, "print a JSON object a line" },
	{ OPTION_SUMMARY, "summary", NULL, "end -j with each run, the median and the minimum" },
	{ 'B', "big-num", NULL, NULL },
	{ OPTION_NO_BIG_NUM, "no-big-num", NULL, "do not group digits as the locale does" },
	{ 'o', "output", "FILE", "write to FILE instead of stderr" },
	{ OPTION_APPEND, "append", NULL, "add to FILE" },
	{ OPTION_LOG_FD, "log-fd", "FD", "write to an open fd instead of stderr" },
	{ 'q', "quiet", NULL, "print neither counts nor notes on stderr" },
	{},
};

static const struct command_syntax syntax = {
	.usage = "[OPTION...] [--] [COMMAND [ARG...]]",
	.summary = "Count COMMAND and all that it starts. After -p, -t or -G, count running tasks\n"
		   "for as long as COMMAND runs, or without one until Ctrl-C or their end.",
	.foreign = stat_foreign_options,
};

static void set_split(struct stat_config *config, enum stat_split split, const char *flag)
{
	if (config->split && config->split != split)
		die("%s is a second way to split the counts; give only one", flag);
	config->split = split;
}

static void set_format(struct stat_config *config, enum stat_format format)
{
	if (config->format && config->format != format)
		die("-x and -j are different formats; give only one");
	config->format = format;
}

static void set_separator(struct stat_config *config, const char *separator)
{
	if (!*separator || strpbrk(separator, "\"\r\n"))
		die("-x cannot take '%s'; give a separator with no quote or line break, as in -x,",
		    separator);
	set_format(config, FORMAT_CSV);
	config->separator = strcmp(separator, "\\t") ? separator : "\t";
}

static void take_option(const struct given_option *option, void *context)
{
	struct stat_config *config = context;

	switch (option->key) {
	case 'e':
		events_append(&config->events, option->value);
		break;
	case OPTION_RESOURCES:
		config->resources = true;
		break;
	case 'd':
		config->detail++;
		break;
	case 'n':
		config->no_defaults = true;
		break;
	case OPTION_ALL_USER:
		config->excluded |= KINPERF_EVENT_EXCLUDE_KERNEL;
		break;
	case OPTION_ALL_KERNEL:
		config->excluded |= KINPERF_EVENT_EXCLUDE_USER;
		break;
	case OPTION_SCALE:
	case OPTION_NO_SCALE:
		config->scaling = option->key == OPTION_SCALE ? SCALING_ON : SCALING_OFF;
		break;
	case 'q':
		config->quiet = true;
		hide_notes();
		break;
	case 'I':
		config->interval_ns = option_duration(option, NSEC_PER_MSEC, NSEC_PER_MSEC);
		break;
	case OPTION_INTERVAL_COUNT:
		config->interval_count = option_number(option, 1, UINT32_MAX);
		break;
	case 'r':
		config->repeat = option_number(option, 0, UINT32_MAX) ?: UINT64_MAX;
		break;
	case OPTION_WARMUP:
		config->warmup = option_number(option, 0, UINT32_MAX);
		break;
	case OPTION_SUMMARY:
		config->summary = true;
		break;
	case OPTION_SORT:
		config->sort = option->value;
		break;
	case OPTION_TOP:
		config->top = option_number(option, 1, UINT32_MAX);
		break;
	case OPTION_NO_ARGV:
		config->no_argv = true;
		break;
	case OPTION_PRE:
		config->pre_command = option->value;
		break;
	case OPTION_POST:
		config->post_command = option->value;
		break;
	case OPTION_BUDGET:
		config->budgets = xreallocarray(config->budgets, config->nr_budgets + 1,
						sizeof(*config->budgets));
		config->budgets[config->nr_budgets++] = option->value;
		break;
	case OPTION_BUDGET_SIGNAL:
		config->budget_signal = option_signal(option);
		break;
	case OPTION_KILL_AFTER:
		config->kill_after_ns = option_duration(option, NSEC_PER_SEC, NSEC_PER_MSEC);
		break;
	case 'x':
		set_separator(config, option->value);
		break;
	case 'j':
		set_format(config, FORMAT_JSON);
		break;
	case 'B':
	case OPTION_NO_BIG_NUM:
		config->plain_numbers = option->key == OPTION_NO_BIG_NUM;
		break;
	case 'o':
		config->output_path = strcmp(option->value, "-") ? option->value : NULL;
		break;
	case OPTION_APPEND:
		config->append = true;
		break;
	case OPTION_LOG_FD:
		config->log_fd = (int)option_number(option, 0, INT_MAX);
		break;
	case 'm':
		config->ring_size = ring_size_of(option);
		break;
	case 'A':
		set_split(config, SPLIT_CPU, option->flag);
		break;
	default:
		set_split(config, option->key - OPTION_SPLIT, option->flag);
	}
}

static void check_breakdown(const struct stat_config *config)
{
	const char *const views =
		"--per-comm, --per-command, --per-process, --per-thread and --tree";

	if (config->ring_size && !config_has_breakdown(config))
		die("-m sizes the rings of %s; add one, or leave it out", views);
	if ((config->sort || config->top) && !config_has_breakdown(config))
		die("%s is for the rows of %s; add one, or leave it out",
		    config->sort ? "--sort" : "--top", views);
	if (config->no_argv && config->split == SPLIT_COMMAND)
		die("--no-argv leaves --per-command nothing to split by; use --per-comm");
	if (config->repeat > 1 && config_has_breakdown(config) && !config_splits_by_name(config))
		die("-r cannot average by task, since each run has its own; use --per-comm or --per-command");
}

static void check_combination(const struct stat_config *config)
{
	if (config->output_path && config->log_fd >= 0)
		die("-o and --log-fd both say where to write; give only one");
	if (config->interval_count && !config->interval_ns)
		die("--interval-count has no intervals to count; add -I MS");
	if (config->budget_signal && !config->nr_budgets)
		die("--limit-signal would never be sent; add --limit EVENT=N");
	if (config->kill_after_ns && (!config->budget_signal || config->budget_signal == SIGKILL))
		die("--kill-after follows up a signal that can be caught; add --limit-signal TERM");
	if (config->excluded == (KINPERF_EVENT_EXCLUDE_USER | KINPERF_EVENT_EXCLUDE_KERNEL))
		die("--all-user and --all-kernel leave nothing to count; give only one");
	if (config->no_defaults && !config->events && !config->resources &&
	    (config->split || config->interval_ns))
		die("-n leaves no counts to split or to print at intervals; add -e, or leave out -n");
	if (config->repeat > 1 && !config->target.command)
		die("-r has nothing to repeat; add a COMMAND");
	if (config->warmup && !config->target.command)
		die("--warmup has nothing to run; add a COMMAND");
	if (config->summary && config->format != FORMAT_JSON)
		die("--summary is a JSON object; add -j");
}

void stat_config_parse(struct stat_config *config, int argc, char **argv)
{
	*config = (struct stat_config){ .log_fd = -1, .repeat = 1 };

	const struct option_group groups[] = {
		{ specs, take_option, config },
		target_options(&config->target),
	};

	target_finish(&config->target,
		      parse_options(argc, argv, &syntax, groups, ARRAY_SIZE(groups)));
	check_combination(config);
	check_breakdown(config);
	if (!config->budget_signal)
		config->budget_signal = SIGKILL;
	if (config->no_defaults && !config->events)
		config->events = must_have(kinperf_events_new());
}

void stat_config_free(struct stat_config *config)
{
	target_free(&config->target);
	kinperf_events_free(config->events);
	free(config->budgets);
}
