// SPDX-License-Identifier: GPL-2.0
/* kinperf export: its options, and the loop that keeps its targets attached. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "family/events.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/options.h"
#include "util/stall.h"
#include "util/text.h"
#include "http.h"

#define DEFAULT_ADDRESS "127.0.0.1:9747"
/* What a target does before it is found goes uncounted, so one that is down is sought more often. */
#define UP_SCAN_NS (750 * NSEC_PER_MSEC)
#define DOWN_SCAN_NS (250 * NSEC_PER_MSEC)

enum {
	OPTION_LISTEN = OPTION_LONG_ONLY,
	OPTION_WATCH
};

struct export_options {
	const char *address;
	struct exporter *exporter;
};

static const struct option_spec specs[] = {
	{ OPTION_WATCH, "watch", "NAME=TARGET",
	  "count pid:PID, pidfile:PATH, comm:NAME or cgroup:PATH; repeatable" },
	{ OPTION_LISTEN, "listen", "[ADDR:]PORT", "where to serve (default: " DEFAULT_ADDRESS ")" },
	{ 'e', "event", "EVENT,...", "what to count (default: stat's software events)" },
	{},
};

static const struct foreign_option foreign[] = {
	{ 'p', "pid", "use --watch NAME=pid:PID" },
	{ 'G', "cgroup", "use --watch NAME=cgroup:PATH" },
	{},
};

static const struct command_syntax syntax = {
	.usage = "[OPTION...] --watch NAME=TARGET...",
	.summary = "Serve the totals of running process trees to Prometheus, at /metrics.",
	.foreign = foreign,
};

static void add_watch(struct exporter *exporter, const char *text)
{
	const char *equals = strchrnul(text, '=');
	char *typed = xstrndup(text, equals - text), *trimmed = text_trimmed(typed);
	struct watch watch = { .name = text_as_utf8(trimmed) };

	if (!*equals || !*watch.name)
		die("--watch: '%s' is not NAME=TARGET; write it as in web=pidfile:/run/nginx.pid",
		    text);
	for (size_t i = 0; i < exporter->nr_watches; i++)
		if (!strcmp(exporter->watches[i].name, watch.name))
			die("--watch: two targets are named '%s'; give each its own name",
			    watch.name);
	source_parse(&watch.source, equals + 1);
	exporter->watches =
		xreallocarray(exporter->watches, exporter->nr_watches + 1, sizeof(watch));
	exporter->watches[exporter->nr_watches++] = watch;
	free(trimmed);
	free(typed);
}

static void take_option(const struct given_option *option, void *context)
{
	struct export_options *options = context;

	if (option->key == OPTION_WATCH)
		add_watch(options->exporter, option->value);
	else if (option->key == OPTION_LISTEN)
		options->address = option->value;
	else
		events_append(&options->exporter->events, option->value);
}

/* Prometheus rejects two samples with the same labels. */
static void refuse_repeated_names(const struct kinperf_events *events)
{
	for (size_t i = 0; i < kinperf_events_count(events); i++)
		for (size_t j = 0; j < i; j++)
			if (!strcmp(kinperf_events_name(events, i), kinperf_events_name(events, j)))
				die("-e: '%s' is given twice; name each event once",
				    kinperf_events_name(events, i));
}

/* Events that this machine lacks are set apart rather than dropped, to be named in the metrics. */
static void prepare_events(struct exporter *exporter)
{
	if (!exporter->events)
		events_append(&exporter->events, SOFTWARE_DEFAULTS);
	exporter->unsupported = must_have(kinperf_events_new());
	events_prepare(exporter->events, exporter->unsupported);
	refuse_repeated_names(exporter->events);
	refuse_repeated_names(exporter->unsupported);
}

/* Returns how long to wait before the next. */
static struct timespec scan(const struct exporter *exporter)
{
	bool all_up = true;

	for (size_t i = 0; i < exporter->nr_watches; i++)
		all_up &= watch_scan(&exporter->watches[i]);
	return timespec_of(all_up ? UP_SCAN_NS : DOWN_SCAN_NS);
}

static void serve_until_stopped(struct exporter *exporter, int listener)
{
	struct MHD_Daemon *server;
	struct timespec pause;
	sigset_t stop;

	sigemptyset(&stop);
	sigaddset(&stop, SIGINT);
	sigaddset(&stop, SIGTERM);
	sigprocmask(SIG_BLOCK, &stop, NULL);

	/* Before serving, so that the first scrape does not find a running target down. */
	pause = scan(exporter);
	server = http_serve(listener, exporter);
	while (sigtimedwait(&stop, NULL, &pause) < 0)
		pause = scan(exporter);
	http_stop(server);
}

int export_main(int argc, char **argv)
{
	struct exporter exporter = {};
	struct export_options options = { .address = DEFAULT_ADDRESS, .exporter = &exporter };
	const struct option_group group = { specs, take_option, &options };
	char **words = parse_options(argc, argv, &syntax, &group, 1);
	int listener;

	if (*words)
		die("export runs no command, and '%s' is no option; put --watch before each target",
		    *words);
	if (!exporter.nr_watches)
		die("nothing to export; name a target, as in --watch web=pidfile:/run/nginx.pid");
	listener = http_listen(options.address);
	prepare_events(&exporter);
	for (size_t i = 0; i < exporter.nr_watches; i++)
		watch_start(&exporter.watches[i], exporter.events);

	serve_until_stopped(&exporter, listener);
	stall_limit(SIGTERM);

	for (size_t i = 0; i < exporter.nr_watches; i++)
		watch_free(&exporter.watches[i]);
	free(exporter.watches);
	kinperf_events_free(exporter.events);
	kinperf_events_free(exporter.unsupported);
	return EXIT_SUCCESS;
}
