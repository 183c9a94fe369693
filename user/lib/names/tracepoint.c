// SPDX-License-Identifier: LGPL-2.1-or-later
/* SUBSYSTEM:NAME, with globs, from tracefs. */
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "names.h"

#define TRACEFS LKP_SYSFS "/kernel/tracing"

/* NULL with errno set for the usual place, if it is mounted in neither. */
static const char *events_directory(void)
{
	static const char *const places[] = { LKP_SYSFS "/kernel/debug/tracing/events",
					      TRACEFS "/events" };

	/* The usual place first: a look into debugfs mounts tracefs there. */
	if (!faccessat(AT_FDCWD, places[1], R_OK | X_OK, AT_EACCESS))
		return places[1];
	if (errno != ENOENT)
		return NULL;
	if (!faccessat(AT_FDCWD, places[0], R_OK | X_OK, AT_EACCESS))
		return places[0];
	errno = ENOENT;
	return NULL;
}

static int fail_unreadable(const struct lkp_spec *spec)
{
	return lkp_fail(spec->error, EPERM,
			"cannot look up the tracepoint '%.128s': no permission to read " TRACEFS
			"; run as root",
			spec->name);
}

int lkp_check_tracefs(const struct lkp_spec *spec)
{
	if (events_directory())
		return 0;
	if (errno != ENOENT)
		return fail_unreadable(spec);
	return lkp_fail(
		spec->error, ENOENT,
		"cannot look up the tracepoint '%.128s': tracefs is not mounted; run 'sudo mount -t tracefs nodev " TRACEFS
		"'",
		spec->name);
}

struct walk {
	const char *directory;
	const char *subsystem_glob;
	const char *name_glob;
	const char *subsystem;
	int (*visit)(struct walk *walk, const char *name);
	/* To add events: */
	const struct lkp_spec *spec;
	int result;
	/* To list names: */
	kinperf_name_fn *visit_name;
	void *context;
};

static bool matches(const struct dirent *entry, const char *glob)
{
	return entry->d_type != DT_REG && !fnmatch(glob, entry->d_name, FNM_CASEFOLD);
}

static int walk_tracepoint(const struct dirent *entry, void *context)
{
	struct walk *walk = context;

	return matches(entry, walk->name_glob) ? walk->visit(walk, entry->d_name) : 0;
}

static int walk_subsystem(const struct dirent *entry, void *context)
{
	struct walk *walk = context;

	if (!matches(entry, walk->subsystem_glob))
		return 0;
	walk->subsystem = entry->d_name;
	return lkp_walk_directory(walk_tracepoint, walk, "%s/%s", walk->directory, entry->d_name);
}

static int walk_tracefs(struct walk *walk)
{
	walk->directory = events_directory();
	return walk->directory ? lkp_walk_directory(walk_subsystem, walk, "%s", walk->directory) :
				 0;
}

static int read_id(const struct walk *walk, const char *name, uint64_t *id)
{
	char line[LKP_NAME_SIZE];
	int result = lkp_read_line(line, "%s/%s/%s/id", walk->directory, walk->subsystem, name);

	if (result)
		return result;
	return lkp_parse_number(line, 10, id) ? 0 : -EIO;
}

static int add_tracepoint(struct walk *walk, const char *name)
{
	const struct lkp_spec *spec = walk->spec;
	struct kinperf_event event = { .type = PERF_TYPE_TRACEPOINT };
	char full_name[2 * LKP_NAME_SIZE];
	uint64_t id = 0;
	int result = read_id(walk, name, &id);

	if (result == -ENOENT || result == -ENOTDIR)
		return 0;
	event.config = id;
	snprintf(full_name, sizeof(full_name), "%s:%s%s", walk->subsystem, name, spec->suffix);
	if (result == -EACCES)
		walk->result = fail_unreadable(spec);
	else if (result)
		walk->result = lkp_fail_system(spec->error, -result, "read a tracepoint's id");
	else
		walk->result = lkp_append_with_terms(
			spec, event, strpbrk(spec->name, "*?[") ? full_name : spec->text);
	return walk->result < 0;
}

/* @name has a colon, and is cut in two at it in @globs. */
static void set_globs(struct walk *walk, char globs[LKP_NAME_SIZE], const char *name)
{
	char *colon = strchr(strcpy(globs, name), ':');

	*colon = '\0';
	walk->subsystem_glob = globs;
	walk->name_glob = colon + 1;
}

int lkp_add_tracepoints(const struct lkp_spec *spec)
{
	struct walk walk = { .visit = add_tracepoint, .spec = spec };
	char globs[LKP_NAME_SIZE];
	int result;

	set_globs(&walk, globs, spec->name);
	result = walk_tracefs(&walk);
	return result < 0 ? lkp_fail_system(spec->error, -result, "read tracefs") : walk.result;
}

static int stop_at_first(struct walk *walk, const char *name)
{
	return 1;
}

bool lkp_names_subsystem(const char *name)
{
	struct walk walk = { .visit = stop_at_first };
	char globs[LKP_NAME_SIZE];

	if (!strchr(name, ':'))
		return false;
	set_globs(&walk, globs, name);
	walk.name_glob = "*";
	return walk_tracefs(&walk) == 1;
}

static int list_tracepoint(struct walk *walk, const char *name)
{
	char full_name[LKP_NAME_SIZE];
	uint64_t id;

	/* Only ftrace's own have entries without an id, and there are thousands of others. */
	if (!strcmp(walk->subsystem, "ftrace") && read_id(walk, name, &id))
		return 0;
	snprintf(full_name, sizeof(full_name), "%s:%s", walk->subsystem, name);
	return walk->visit_name(full_name, NULL, walk->context);
}

int lkp_list_tracepoints(kinperf_name_fn *visit, void *context)
{
	struct walk walk = {
		.subsystem_glob = "*",
		.name_glob = "*",
		.visit = list_tracepoint,
		.visit_name = visit,
		.context = context,
	};

	return walk_tracefs(&walk);
}
