// SPDX-License-Identifier: GPL-2.0
/*
 * For parsing.py. Parses each argument, and prints a line for each event or for the error,
 * then "end". "-u" adds :u to those after it, "-q" asks for no message on those after it, "-l"
 * lists all names, and "-p" says whether libpfm4 has been initialised.
 */
#include <perfmon/pfmlib.h>
#include <stdio.h>
#include <string.h>

#include <libkinperf.h>

static int print_name(const char *name, const char *alias, void *kind)
{
	printf("%d\t%s\n", *(int *)kind, name);
	if (alias)
		printf("%d\t%s\n", *(int *)kind, alias);
	return 0;
}

static void print_events(const char *text, bool restrict_to_user, bool quiet)
{
	struct kinperf_events *events = kinperf_events_new();
	struct kinperf_error error = {};
	const int result = kinperf_events_parse(events, text, quiet ? NULL : &error);

	if (result < 0)
		printf("error\t%d\t%s\n", -result, error.message);
	if (restrict_to_user)
		kinperf_events_restrict_to_user(events);
	for (size_t i = 0; i < kinperf_events_count(events); i++) {
		const struct kinperf_event *event = kinperf_events_at(events, i);
		const char *unit;
		const double scale = kinperf_events_scale(events, i, &unit);

		printf("event\t%s\t%u\t%llu\t%llu\t%llu\t%u\t%llu\t%d\t%a\t%s\n",
		       kinperf_events_name(events, i), event->type, event->config, event->config1,
		       event->config2, event->flags, event->sample_period,
		       kinperf_events_is_pinned(events, i), scale, unit);
	}
	kinperf_events_free(events);
}

int main(int argc, char **argv)
{
	bool restrict_to_user = false, quiet = false;

	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "-u"))
			restrict_to_user = true;
		else if (!strcmp(argv[i], "-q"))
			quiet = true;
		else if (!strcmp(argv[i], "-p"))
			puts(pfm_find_event("none") == PFM_ERR_NOINIT ? "unused" : "initialised");
		else if (!strcmp(argv[i], "-l"))
			for (int kind = 0; kind <= KINPERF_KIND_TOOL; kind++)
				kinperf_list_names(kind, print_name, &kind);
		else
			print_events(argv[i], restrict_to_user, quiet);
		puts("end");
	}
}
