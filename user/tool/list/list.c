// SPDX-License-Identifier: GPL-2.0
/* kinperf list: the events that this caller can count on this machine. */
#include <errno.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands.h"
#include "family/events.h"
#include "family/family.h"
#include "util/alloc.h"
#include "util/array.h"
#include "util/json_output.h"
#include "util/message.h"
#include "util/options.h"
#include "util/output.h"
#include "util/text.h"

#define NAME_WIDTH 50

enum {
	OPTION_RAW_DUMP = OPTION_LONG_ONLY
};

struct kind {
	enum kinperf_event_kind kind;
	const char *word;
	const char *short_word;
	const char *label;
};

static const struct kind kinds[] = {
	{ KINPERF_KIND_HARDWARE, "hardware", "hw", "Hardware event" },
	{ KINPERF_KIND_SOFTWARE, "software", "sw", "Software event" },
	{ KINPERF_KIND_RESOURCE, "resource", "resources", "Resource event" },
	{ KINPERF_KIND_TOOL, "tool", "tool", "Tool event" },
	{ KINPERF_KIND_CACHE, "hwcache", "cache", "Hardware cache event" },
	{ KINPERF_KIND_PMU, "pmu", "pmu", "Kernel PMU event" },
	{ KINPERF_KIND_TRACEPOINT, "tracepoint", "tracepoints", "Tracepoint event" },
};

struct listing {
	struct output output;
	char **filters;
	bool *has_matched; /* for each filter */
	const struct kind *kind;
	bool json;
	bool names_only;
	bool privileged;
	size_t nr_listed;
};

static const struct option_spec specs[] = {
	{ 'j', "json", NULL, "print a JSON object a line" },
	{ OPTION_RAW_DUMP, "raw-dump", NULL, "print only names and aliases, one a line" },
	{},
};

static const struct command_syntax syntax = {
	.usage =
		"[OPTION...] [hw | sw | resource | tool | cache | pmu | tracepoint | TEXT | GLOB]...",
	.summary = "Show the events that you can count on this machine.",
};

static void take_option(const struct given_option *option, void *context)
{
	struct listing *listing = context;

	listing->json = option->key == 'j';
	listing->names_only = option->key == OPTION_RAW_DUMP;
}

static const struct kind *kind_named(const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!strcasecmp(word, kinds[i].word) || !strcasecmp(word, kinds[i].short_word))
			return &kinds[i];
	return NULL;
}

static bool matches(const char *filter, const char *name)
{
	return name && (strcasestr(name, filter) || !fnmatch(filter, name, FNM_CASEFOLD));
}

/* With no @name, whether it might select any event of the kind. */
static bool selects(const char *filter, const struct kind *kind, const char *name,
		    const char *alias)
{
	const struct kind *named = kind_named(filter);

	if (named)
		return named == kind;
	return !name || matches(filter, name) || matches(filter, alias);
}

static bool is_wanted(const struct listing *listing, const char *name, const char *alias)
{
	for (char **filter = listing->filters; *filter; filter++)
		if (selects(*filter, listing->kind, name, alias))
			return true;
	return !listing->filters[0];
}

static bool is_whole_kind_wanted(const struct listing *listing)
{
	for (char **filter = listing->filters; *filter; filter++)
		if (kind_named(*filter) == listing->kind)
			return true;
	return !listing->filters[0];
}

static bool works_here(const struct listing *listing, const char *name)
{
	/* Trying a tracepoint patches the kernel twice, and there are thousands. */
	if (listing->kind->kind == KINPERF_KIND_TRACEPOINT)
		return listing->privileged;
	if (listing->kind->kind == KINPERF_KIND_TOOL)
		return true;
	if (listing->kind->kind == KINPERF_KIND_RESOURCE &&
	    !(module_info()->features & KINPERF_FEATURE_RESOURCES))
		return false;

	struct kinperf_events *events = must_have(kinperf_events_new());
	int result = kinperf_events_parse(events, name, NULL);

	if (result > 0) {
		if (!listing->privileged)
			kinperf_events_restrict_to_user(events);

		const struct kinperf_event event = events_get(events, 0);

		result = kinperf_event_probe_shared(&event, NULL);
	}
	kinperf_events_free(events);
	/* Counters that are busy now, and limits, say nothing about the event. */
	return result >= 0 || result == -ENOSPC || result == -EDQUOT;
}

static void print_event(const struct listing *listing, const char *name, const char *alias)
{
	FILE *file = listing->output.file;

	if (listing->json) {
		struct json_object *object = json_new();

		json_set_text(object, "EventName", name);
		if (alias)
			json_set_text(object, "EventAlias", alias);
		json_set_text(object, "EventType", listing->kind->label);
		json_print(file, object);
	} else if (listing->names_only) {
		fprintf(file, "%s%s%s", name, alias ? "\n" : "", alias ?: "");
	} else {
		char *names = xasprintf("  %s%s%s", name, alias ? " OR " : "", alias ?: "");

		text_put_terminal(file, names, -(NAME_WIDTH + 2));
		fprintf(file, " [%s]", listing->kind->label);
		free(names);
	}
	fputc('\n', file);
}

static int visit_name(const char *name, const char *alias, void *context)
{
	struct listing *listing = context;

	if (!is_wanted(listing, name, alias) || !works_here(listing, name))
		return 0;
	print_event(listing, name, alias);
	listing->nr_listed++;
	for (size_t i = 0; listing->filters[i]; i++)
		listing->has_matched[i] |= selects(listing->filters[i], listing->kind, name, alias);
	return 0;
}

static void list_kind(struct listing *listing)
{
	const size_t before = listing->nr_listed;
	const enum kinperf_event_kind kind = listing->kind->kind;
	const int result = kinperf_list_names(kind, visit_name, listing);

	if (listing->nr_listed > before || !is_whole_kind_wanted(listing) || listing->names_only)
		return;
	if (kind == KINPERF_KIND_HARDWARE)
		print_note(
			"this machine has no hardware counters; a virtual machine needs a virtual PMU");
	else if (kind == KINPERF_KIND_RESOURCE)
		print_note(NO_RESOURCES);
	else if (kind == KINPERF_KIND_TRACEPOINT && !listing->privileged)
		print_note("tracepoints are not listed; they take root or CAP_PERFMON");
	else if (kind == KINPERF_KIND_TRACEPOINT)
		print_note(
			"found no tracepoints (%s); run 'mount -t tracefs none /sys/kernel/tracing'",
			strerror(result < 0 ? -result : ENOENT));
}

int list_main(int argc, char **argv)
{
	struct listing listing = {};
	const struct option_group group = { specs, take_option, &listing };

	listing.filters = parse_options(argc, argv, &syntax, &group, 1);
	listing.has_matched = xcalloc(argc, sizeof(*listing.has_matched));
	listing.privileged = module_info()->rights & KINPERF_RIGHT_PRIVILEGED;
	/* With nothing to clean up, 'kinperf list | head' may end quietly. */
	sigprocmask(SIG_SETMASK, &(sigset_t){}, NULL);
	output_open_fd(&listing.output, STDOUT_FILENO, "standard output");

	/* While one family is open, each trial need not register the module's probes anew. */
	struct kinperf_family *anchor = kinperf_open("task-clock", NULL, NULL);

	for (listing.kind = kinds; listing.kind < kinds + ARRAY_SIZE(kinds); listing.kind++)
		if (is_wanted(&listing, NULL, NULL))
			list_kind(&listing);
	kinperf_close(anchor);
	for (size_t i = 0; listing.filters[i]; i++)
		if (!listing.has_matched[i] && !kind_named(listing.filters[i]))
			print_note("no event here matches '%s'; 'kinperf list' shows them all",
				   listing.filters[i]);
	free(listing.has_matched);
	return output_close(&listing.output) ? 0 : EXIT_OWN_FAILURE;
}
