/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The sources of event names. A function that looks one up gives 1 if it added events, 0 if the
 * name is not its own, or a negative errno with the error filled in. None minds letter case.
 */
#ifndef LKP_NAMES_H
#define LKP_NAMES_H

#include <dirent.h>

#include "error.h"
#include "events.h"
#include "nearest.h"

/* Tests build against a tree of their own. */
#ifndef LKP_SYSFS
#define LKP_SYSFS "/sys"
#endif

#define LKP_TERMS_ADVICE \
	"look it up in 'perf list --details', and give its terms, but for the period, as cpu/event=...,umask=.../"
#define LKP_VENDOR_ADVICE "If perf has it, " LKP_TERMS_ADVICE

/* One event as it was typed, in pieces, and where its results go. */
struct lkp_spec {
	const char *text; /* all of it */
	const char *name; /* without terms and modifiers */
	const char *terms; /* between the slashes, or "" */
	const char *suffix; /* all that follows the name */
	struct kinperf_events *events;
	struct kinperf_error *error;
};

/* A term, such as period=1000 or edge. */
struct lkp_term {
	char key[LKP_NAME_SIZE];
	const char *value; /* NULL if it has none */
};

/* terms.c */

bool lkp_parse_number(const char *text, int base, uint64_t *number);
/* Take the term at *@terms, and move on to the next. */
bool lkp_next_term(const char **terms, struct lkp_term *term);
int lkp_term_number(const struct lkp_spec *spec, const struct lkp_term *term, uint64_t *number);
/* 1 if it is a term that any event takes. A name= goes to @name. */
int lkp_apply_common_term(const struct lkp_spec *spec, const struct lkp_term *term,
			  struct kinperf_event *event, char name[LKP_NAME_SIZE]);
/* Append the event under @label, or under @name if that is empty. */
int lkp_append(const struct lkp_spec *spec, struct kinperf_event event, const char *name,
	       const char *label);
/* Likewise, after applying the spec's terms, which must all be common ones. */
int lkp_append_with_terms(const struct lkp_spec *spec, struct kinperf_event event,
			  const char *name);

/* modifiers.c */

bool lkp_are_modifiers(const char *text);
/* Whether they are perf's even after a name of libpfm4's, whose attributes have the same letters. */
bool lkp_are_sure_modifiers(const char *text);
/* For the events from @first on. @text is the whole list, for messages. */
int lkp_apply_modifiers(struct kinperf_events *events, size_t first, const char *modifiers,
			size_t length, const char *text, struct kinperf_error *error);

/* generic.c: software, hardware, cache and tool events, and raw codes */

bool lkp_find_generic(const char *name, struct kinperf_event *event);
bool lkp_parse_raw(const char *name, uint64_t *config);
int lkp_list_generic(enum kinperf_event_kind kind, kinperf_name_fn *visit, void *context);

/* pmu.c: pmu/terms/, and the names under a PMU's events/ */

int lkp_add_pmu_terms(const struct lkp_spec *spec);
int lkp_add_pmu_alias(const struct lkp_spec *spec);
int lkp_fail_unknown_pmu(const struct lkp_spec *spec);
int lkp_list_pmu_aliases(kinperf_name_fn *visit, void *context);

/* tracepoint.c */

/* The name has a colon. */
int lkp_add_tracepoints(const struct lkp_spec *spec);
/* Whether the name has a colon, and one of tracefs's subsystems before it. */
bool lkp_names_subsystem(const char *name);
/* 0 if tracefs can be read. */
int lkp_check_tracefs(const struct lkp_spec *spec);
int lkp_list_tracepoints(kinperf_name_fn *visit, void *context);

/* pfm.c: both initialise libpfm4, which is slow */

int lkp_add_pfm(const struct lkp_spec *spec);
int lkp_list_pfm(kinperf_name_fn *visit, void *context);

/* names.c */

struct lkp_question {
	char text[LKP_NEAREST_SIZE + sizeof("did you mean ''? ")];
};

/* A kinperf_name_fn whose context is a struct lkp_nearest. */
int lkp_consider_name(const char *name, const char *alias, void *context);
/* For the middle of a message. It is empty if no name was near. */
struct lkp_question lkp_ask_nearest(const struct lkp_nearest *nearest);
/* For the end of a message about an unknown name. It is empty unless that looks like a vendor's. */
const char *lkp_advise_on_vendor(const char *name);
int lkp_fail_unknown_event(const struct lkp_spec *spec);

/* sysfs.c */

/* A non-zero return stops the walk, and is its result. */
typedef int lkp_entry_fn(const struct dirent *entry, void *context);
/* Walk a directory in order, without its hidden entries. One that cannot be read is empty. */
int lkp_walk_directory(lkp_entry_fn *visit, void *context, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* Read the first line of a file. */
int lkp_read_line(char line[LKP_NAME_SIZE], const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif
