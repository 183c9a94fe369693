// SPDX-License-Identifier: GPL-2.0
/*
 * papi EVENT,... COMMAND...: counts itself and the command with PAPI_INHERIT_ALL, and prints a line
 * for each event, with the first three fields of perf stat -x.
 */
#include <err.h>
#include <papi.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_EVENTS 8

static void check(int result, const char *what)
{
	if (result < 0)
		errx(1, "%s: %s", what, PAPI_strerror(result));
}

static int create_inherited_set(void)
{
	PAPI_option_t option = { .inherit = { PAPI_NULL, PAPI_INHERIT_ALL } };
	int *set = &option.inherit.eventset;

	check(PAPI_library_init(PAPI_VER_CURRENT), "PAPI_library_init");
	check(PAPI_create_eventset(set), "PAPI_create_eventset");
	check(PAPI_assign_eventset_component(*set, 0), "PAPI_assign_eventset_component");
	check(PAPI_set_opt(PAPI_INHERIT, &option), "PAPI_INHERIT");
	return *set;
}

static void run(char **command)
{
	const pid_t child = fork();
	int status;

	if (!child) {
		execvp(command[0], command);
		err(1, "%s", command[0]);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0 || status)
		errx(1, "%s failed", command[0]);
}

int main(int argc, char **argv)
{
	long long counts[MAX_EVENTS];
	char *names[MAX_EVENTS];
	int set, nr_events = 0;

	if (argc < 3)
		errx(2, "usage: papi EVENT,... COMMAND...");
	set = create_inherited_set();
	for (char *list = argv[1]; list; nr_events++) {
		if (nr_events == MAX_EVENTS)
			errx(2, "more than %d events", MAX_EVENTS);
		names[nr_events] = strsep(&list, ",");
		check(PAPI_add_named_event(set, names[nr_events]), names[nr_events]);
	}
	check(PAPI_start(set), "PAPI_start");
	run(argv + 2);
	check(PAPI_stop(set, counts), "PAPI_stop");
	for (int i = 0; i < nr_events; i++)
		fprintf(stderr, "%lld,,%s\n", counts[i], names[i]);
	return 0;
}
