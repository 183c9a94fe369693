/* SPDX-License-Identifier: GPL-2.0 */
/* Command lines: tables of options, --help, and their values. Bad input is fatal. */
#ifndef KINPERF_TOOL_UTIL_OPTIONS_H
#define KINPERF_TOOL_UTIL_OPTIONS_H

#include <stddef.h>
#include <stdint.h>

/* The first key for options that have no letter. Keys need only differ within a group. */
#define OPTION_LONG_ONLY 256

struct option_spec {
	int key; /* its letter, or OPTION_LONG_ONLY and up */
	const char *name; /* without dashes; NULL for a letter alone */
	const char *value_name; /* NULL if it takes no value; in brackets if it may have none */
	const char *help; /* NULL hides it from --help */
};

struct given_option {
	int key;
	const char *flag; /* such as "-I" or "--timeout", for messages */
	const char *value;
};

struct option_group {
	const struct option_spec *specs; /* ends with {} */
	void (*take)(const struct given_option *option, void *context);
	void *context;
};

/* A flag of perf's that kinperf lacks. */
struct foreign_option {
	char letter; /* or 0 */
	const char *name; /* or NULL */
	const char *advice; /* the nearest thing, such as "use -G / for every process" */
};

struct command_syntax {
	const char *usage; /* what follows "kinperf NAME " */
	const char *summary;
	const struct foreign_option *foreign; /* ends with {}; may be NULL */
};

/*
 * Hand each option to its group; of two with one letter or name, the earlier group's wins. Handles
 * -h and --help. Returns the NULL-terminated words after the options and an optional "--".
 */
char **parse_options(int argc, char **argv, const struct command_syntax *syntax,
		     const struct option_group *groups, size_t nr_groups);

/* Values. Case, and white space around them, do not matter. */

uint64_t option_number(const struct given_option *option, uint64_t min, uint64_t max);
/* With an optional k, M, G or T, as powers of 1000: "2M", "1.5k". */
uint64_t option_count(const struct given_option *option, uint64_t min, uint64_t max);
/* Bytes. K, KB and KiB are all 1024, and so on up to T. A bare number counts @bare_unit bytes. */
uint64_t option_size(const struct given_option *option, uint64_t bare_unit, uint64_t max);
/* Nanoseconds, from "1.5s" or ns, us, ms, m, h. A bare number counts @bare_unit nanoseconds. */
uint64_t option_duration(const struct given_option *option, uint64_t bare_unit, uint64_t min);
/* "TERM", "SIGTERM" or "15". */
int option_signal(const struct given_option *option);
/* The index of the value in the NULL-terminated @choices. */
size_t option_choice(const struct given_option *option, const char *const *choices);

#endif
