// SPDX-License-Identifier: GPL-2.0
/* The table of subcommands. */
#include <errno.h>
#include <fcntl.h>
#include <libkinperf.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands.h"
#include "names/nearest.h"
#include "run/interrupt.h"
#include "util/array.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/message_queue.h"

struct subcommand {
	const char *name;
	int (*main)(int argc, char **argv);
	const char *job;
};

static const struct subcommand subcommands[] = {
	{ "stat", stat_main, "count a command or a running tree" },
	{ "record", record_main, "sample it into a file that perf reads" },
	{ "trace", trace_main, "print its births, execs and exits, or save a timeline" },
	{ "top", top_main, "watch a tree live" },
	{ "export", export_main, "serve the counts of running trees to Prometheus" },
	{ "run", run_main, "run perf or another program with kinperf as its backend" },
	{ "list", list_main, "show the events that work here" },
	{ "doctor", doctor_main, "say why kinperf does not work, and the fix" },
};

static void print_usage(FILE *file)
{
	fputs("Usage: kinperf SUBCOMMAND [OPTION...]\n"
	      "Count and sample a whole process tree.\n\n",
	      file);
	for (size_t i = 0; i < ARRAY_SIZE(subcommands); i++)
		fprintf(file, "  %-8s %s\n", subcommands[i].name, subcommands[i].job);
	fputs("\n'kinperf SUBCOMMAND --help' gives its options, and 'kinperf --version' the release.\n",
	      file);
}

static const struct subcommand *find_subcommand(const char *name)
{
	struct lkp_nearest nearest = { .wanted = name };

	for (size_t i = 0; i < ARRAY_SIZE(subcommands); i++) {
		if (!strcmp(name, subcommands[i].name))
			return &subcommands[i];
		lkp_nearest_consider(&nearest, subcommands[i].name);
	}
	if (!strcmp(name, "report") || !strcmp(name, "script") || !strcmp(name, "annotate"))
		die("kinperf has no '%s'; 'perf %s' reads what 'kinperf record' writes", name,
		    name);
	if (*nearest.name)
		die("unknown subcommand '%s'; the nearest is '%s', and 'kinperf --help' lists them all",
		    name, nearest.name);
	die("unknown subcommand '%s'; put one first, as in 'kinperf stat %s ...', or see 'kinperf --help'",
	    name, name);
}

/* These become write errors. Blocked, not ignored, since a COMMAND would inherit that. */
static void block_write_signals(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGPIPE);
	sigaddset(&signals, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &signals, NULL);
}

/*
 * A file that took the number of a closed stream would get what is meant for that stream. These
 * stand-ins can be neither read nor written, and a COMMAND finds the stream closed again.
 */
static void occupy_closed_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH | O_CLOEXEC) != fd)
			die("cannot reserve the closed fd %d: %m; redirect it to /dev/null", fd);
}

/* At exit, which --help also takes. */
static void finish_streams(void)
{
	/* After a write that failed inside printf(), errno is no longer that write's. */
	const bool flushed = !fflush(stdout), whole = flushed && !ferror(stdout);

	if (!whole)
		print_error("cannot write to standard output: %s; check where it is redirected",
			    flushed ? "some of it was refused" : strerror(errno));
	message_queue_flush();
	if (!whole)
		_exit(EXIT_OWN_FAILURE);
}

static bool is_word(const char *given, const char *word, const char *letter)
{
	return !strcmp(given, letter) || !strcmp(given + (strncmp(given, "--", 2) ? 0 : 2), word);
}

static int dispatch(int argc, char **argv)
{
	if (is_word(argv[0], "version", "-v")) {
		printf("kinperf %s\n", kinperf_version());
		return 0;
	}
	if (!is_word(argv[0], "help", "-h"))
		return find_subcommand(argv[0])->main(argc, argv);
	if (argc > 1) {
		char help[] = "--help";

		return find_subcommand(argv[1])->main(2, (char *[]){ argv[1], help, NULL });
	}
	print_usage(stdout);
	return 0;
}

int main(int argc, char **argv)
{
	atexit(finish_streams);
	occupy_closed_streams();
	clock_init();
	/* Numbers keep the C locale, so that scripts can read them anywhere. */
	setlocale(LC_CTYPE, "");
	block_write_signals();
	if (argc < 2) {
		print_usage(stderr);
		return EXIT_OWN_FAILURE;
	}

	int status = dispatch(argc - 1, argv + 1);

	interrupt_pass_to_parent(status);
	return status;
}
