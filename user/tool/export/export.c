// SPDX-License-Identifier: GPL-2.0
/* kinperf export: its options, and the loop that keeps its targets attached. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "commands.h"
#include "family/events.h"
#include "run/interrupt.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/options.h"
#include "util/stall.h"
#include "util/text.h"
#include "http.h"

#define DEFAULT_ADDRESS "127.0.0.1:9747"

enum {
	OPTION_LISTEN = OPTION_LONG_ONLY,
	OPTION_WATCH,
	OPTION_RESOURCES
};

enum {
	FD_STOP,
	FD_CGROUPS,
	NR_SHARED_FDS
};

struct export_options {
	const char *address;
	bool resources;
	struct exporter *exporter;
};

static const struct option_spec specs[] = {
	{ OPTION_WATCH, "watch", "NAME=TARGET",
	  "count a pid:, pidfile:, comm:, user: or cgroup: target; repeatable" },
	{ OPTION_LISTEN, "listen", "[ADDR:]PORT", "where to serve (default: " DEFAULT_ADDRESS ")" },
	{ 'e', "event", "EVENT,...", "what to count (default: stat's software events)" },
	{ OPTION_RESOURCES, "resources", NULL, "also count waits, memory and bytes" },
	{},
};

static const struct foreign_option foreign[] = {
	{ 'p', "pid", "use --watch NAME=pid:PID" },
	{ 'G', "cgroup", "use --watch NAME=cgroup:CGROUP" },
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
	locator_parse(&watch.locator, equals + 1);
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
	else if (option->key == OPTION_RESOURCES)
		options->resources = true;
	else
		events_append(&options->exporter->events, option->value);
}

/* A resource's series does not have its name, so two spellings of one are a repeat too. */
static bool is_repeat(const struct kinperf_events *events, size_t index)
{
	const struct kinperf_event event = events_get(events, index);

	for (size_t i = 0; i < index; i++)
		if (!strcmp(kinperf_events_name(events, i), kinperf_events_name(events, index)))
			return true;
	return event.type == KINPERF_TYPE_RESOURCE &&
	       events_find_resource(events, event.config) != (ssize_t)index;
}

/* Prometheus rejects two samples with the same labels. */
static void refuse_repeated_names(const struct exporter *exporter)
{
	struct kinperf_events *events = must_have(kinperf_events_new());

	for (size_t i = 0; i < kinperf_events_count(exporter->events); i++)
		events_copy(events, exporter->events, i);
	for (size_t i = 0; i < kinperf_events_count(exporter->unsupported); i++)
		events_copy(events, exporter->unsupported, i);
	for (size_t i = 0; i < kinperf_events_count(events); i++)
		if (is_repeat(events, i))
			die("-e: '%s' is given twice; name each event once",
			    kinperf_events_name(events, i));
	kinperf_events_free(events);
}

/* Events that this machine lacks are set apart rather than dropped, to be named in the metrics. */
static void prepare_events(struct exporter *exporter, bool resources)
{
	if (!exporter->events)
		events_append(&exporter->events, SOFTWARE_DEFAULTS);
	if (resources)
		events_append_new(exporter->events, RESOURCE_EVENTS);
	exporter->unsupported = must_have(kinperf_events_new());
	events_prepare(exporter->events, exporter->unsupported);
	refuse_repeated_names(exporter);
}

/* Until a scan is due, or one of @fds is readable. Each watch has one after the shared ones. */
static void wait_for_news(const struct exporter *exporter, struct pollfd *fds)
{
	uint64_t due = NEVER;

	fds[FD_CGROUPS] = (struct pollfd){ followers_fd(), POLLIN, 0 };
	for (size_t i = 0; i < exporter->nr_watches; i++) {
		const struct watch *watch = &exporter->watches[i];

		fds[NR_SHARED_FDS + i] = (struct pollfd){ locator_fd(&watch->locator), POLLIN, 0 };
		due = MIN(due, watch->scan_at);
	}
	poll_until(fds, NR_SHARED_FDS + exporter->nr_watches, due);
}

static void scan_due(const struct exporter *exporter, const struct pollfd *fds)
{
	const bool cgroups_changed = fds[FD_CGROUPS].revents;
	const uint64_t now = now_ns();

	if (cgroups_changed)
		followers_listen();
	for (size_t i = 0; i < exporter->nr_watches; i++) {
		struct watch *watch = &exporter->watches[i];

		if (now >= watch->scan_at || fds[NR_SHARED_FDS + i].revents ||
		    (cgroups_changed && locator_has_heard(&watch->locator)))
			watch_scan(watch);
	}
}

static int open_stop_signals(void)
{
	sigset_t stop;

	sigemptyset(&stop);
	sigaddset(&stop, SIGINT);
	sigaddset(&stop, SIGTERM);
	return interrupt_watch(&stop);
}

static void serve_until_stopped(struct exporter *exporter, int listener)
{
	struct pollfd *fds = xcalloc(NR_SHARED_FDS + exporter->nr_watches, sizeof(*fds));

	fds[FD_STOP] = (struct pollfd){ open_stop_signals(), POLLIN, 0 };
	/* Before serving, so that the first scrape does not find a running target down. */
	scan_due(exporter, fds);

	struct MHD_Daemon *server = http_serve(listener, exporter);

	for (wait_for_news(exporter, fds); !fds[FD_STOP].revents; wait_for_news(exporter, fds))
		scan_due(exporter, fds);
	http_stop(server);
	close(fds[FD_STOP].fd);
	free(fds);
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
	prepare_events(&exporter, options.resources);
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
