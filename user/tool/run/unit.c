// SPDX-License-Identifier: GPL-2.0
#include "unit.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "names/nearest.h"
#include "util/alloc.h"
#include "util/array.h"
#include "cgroup.h"

/* The unit of a user's own systemd, which has that user's units below it. */
#define USER_MANAGER "user@*.service"
#define MAX_LISTED 4

/* Paths below the mount. */
struct units {
	char **paths;
	size_t count;
};

static bool matches(const char *pattern, const char *name)
{
	return !fnmatch(pattern, name, 0);
}

bool unit_is_name(const char *name)
{
	static const char *const types[] = {
		"?*.service", "?*.scope", "?*.slice", "?*.socket", "?*.mount", "?*.swap",
	};

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (matches(types[i], name))
			return !strchr(name, '/');
	return false;
}

/* systemd puts an underscore before a name that could be taken for a file, such as cpu.service. */
static const char *name_of(const char *entry)
{
	return entry + (*entry == '_');
}

static bool is_template(const char *name)
{
	return matches("*@.*", name);
}

/* Unless told otherwise, the instances of a-b@.service are in system-a\x2db.slice or app-.... */
static bool is_slice_of(const char *template, const char *slice)
{
	if (!matches("system-*", slice) && !matches("app-*", slice))
		return false;
	slice = strchr(slice, '-') + 1;
	for (; *template != '@'; template ++) {
		char escaped[sizeof("\\x2d")] = { *template };

		if (strchr("-\\", *template))
			snprintf(escaped, sizeof(escaped), "\\x%02x", (unsigned char)*template);
		if (strncmp(slice, escaped, strlen(escaped)) != 0)
			return false;
		slice += strlen(escaped);
	}
	return !strcmp(slice, ".slice");
}

bool unit_has_entry(const char *name, const char *entry)
{
	return is_template(name) ? is_slice_of(name, entry) : !strcmp(name, name_of(entry));
}

static bool has_instance(const char *template, const char *entry)
{
	return is_template(template) &&
	       !strncmp(template, name_of(entry), strcspn(template, "@") + 1) &&
	       !strcmp(strrchr(template, '.'), strrchr(entry, '.'));
}

bool unit_is_holder(const char *entry)
{
	return matches("*.slice", entry) || matches(USER_MANAGER, entry);
}

static bool holds_units(const FTSENT *entry)
{
	return entry->fts_level == FTS_ROOTLEVEL || unit_is_holder(entry->fts_name);
}

static void append(struct units *units, const char *path)
{
	units->paths = xreallocarray(units->paths, units->count + 1, sizeof(*units->paths));
	units->paths[units->count++] = xstrdup(path);
}

static void free_units(struct units *units)
{
	for (size_t i = 0; i < units->count; i++)
		free(units->paths[i]);
	free(units->paths);
}

static FTS *open_walk(void)
{
	char *const roots[] = { (char *)cgroup_mount(), NULL };

	return must_have(fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL));
}

/* Each directory before its entries are read. What lies inside a service or scope is its own. */
static const FTSENT *next_directory(FTS *walk)
{
	FTSENT *entry;

	while ((entry = fts_read(walk)) && entry->fts_info != FTS_D)
		continue;
	if (entry && !holds_units(entry))
		fts_set(walk, entry, FTS_SKIP);
	return entry;
}

typedef bool unit_test_fn(const char *name, const char *entry);

/* Those whose entry passes @test, or all without one. */
static struct units list_units(unit_test_fn *test, const char *name)
{
	FTS *walk = open_walk();
	struct units units = {};

	for (const FTSENT *entry; (entry = next_directory(walk));)
		if (unit_is_name(entry->fts_name) && (!test || test(name, entry->fts_name)))
			append(&units, cgroup_path(entry->fts_path));
	fts_close(walk);
	return units;
}

/* The first manager counts, since its user can give any name to what lies below it. */
static bool is_own(const char *path)
{
	char own[sizeof("/user@4294967295.service/")];

	snprintf(own, sizeof(own), "/user@%u.service/", getuid());
	return strstr(path, own) == strstr(path, "/user@");
}

static char *find_unit(const char *name, bool of_any_user)
{
	if (!strcmp(name, "-.slice"))
		return cgroup_directory("/");

	struct units units = list_units(unit_has_entry, name);
	const char *of_system = NULL, *of_user = NULL;
	size_t nr_system = 0, nr_users = 0;

	for (size_t i = 0; i < units.count; i++) {
		if (!matches("*/" USER_MANAGER "/*", units.paths[i])) {
			of_system = units.paths[i];
			nr_system++;
		} else if (of_any_user || is_own(units.paths[i])) {
			of_user = units.paths[i];
			nr_users++;
		}
	}

	char *directory = (nr_system ?: nr_users) == 1 ? cgroup_directory(of_system ?: of_user) :
							 NULL;

	free_units(&units);
	return directory;
}

char *unit_directory(const char *name)
{
	return find_unit(name, true);
}

char *unit_trusted_directory(const char *name)
{
	return find_unit(name, false);
}

/* NULL if no unit passes @test. */
static char *offer_paths(unit_test_fn *test, const char *name)
{
	struct units units = list_units(test, name);
	char *text = NULL;
	size_t length;

	if (units.count) {
		FILE *stream = must_have(open_memstream(&text, &length));

		fprintf(stream, "'%s' does not name one cgroup; give a path: ", name);
		for (size_t i = 0; i < units.count && i < MAX_LISTED; i++)
			fprintf(stream, "%s%s", i ? ", " : "", units.paths[i]);
		if (units.count > MAX_LISTED)
			fprintf(stream, ", or one of %zu more", units.count - MAX_LISTED);
		fclose(stream);
		must_have(text);
	}
	free_units(&units);
	return text;
}

/* A type in common would make any two short names seem near. */
static char *without_type(const char *name)
{
	const char *dot = strrchr(name, '.');

	return dot ? xstrndup(name, dot - name) : xstrdup(name);
}

/* By the last part of @name, which may lack its type. NULL if no unit is near. */
static char *nearest_unit(const char *name)
{
	struct units units = list_units(NULL, NULL);
	const char *typed = basename(name);
	char *wanted = without_type(typed);
	struct lkp_nearest nearest = { .wanted = wanted };
	const char *path = NULL;

	for (size_t i = 0; i < units.count; i++) {
		char *stem = without_type(name_of(basename(units.paths[i])));
		const size_t before = *nearest.name ? nearest.distance : SIZE_MAX;

		lkp_nearest_consider(&nearest, stem);
		if (*nearest.name && nearest.distance < before)
			path = units.paths[i];
		free(stem);
	}

	char *found = path ? xstrdup(path) : NULL;

	free_units(&units);
	free(wanted);
	return found;
}

char *unit_explain_absence(const char *name)
{
	const bool is_unit = unit_is_name(name);
	char *text = is_unit ?
			     offer_paths(unit_has_entry, name) ?: offer_paths(has_instance, name) :
			     NULL;

	if (text)
		return text;

	char *nearest = nearest_unit(name);
	const char *cause = is_unit ? "no such unit is running" : "there is no such cgroup";

	if (nearest)
		text = xasprintf("%s as '%s'; did you mean '%s'?", cause, name, nearest);
	else
		text = xasprintf("%s as '%s'; %s", cause, name,
				 is_unit ? "start it, or see 'systemd-cgls' for those that are" :
					   "/proc/PID/cgroup names the one that a process is in");
	free(nearest);
	return text;
}

int unit_watch_slices(void)
{
	const int inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	int error = 0;

	if (inotify < 0)
		return -1;

	FTS *walk = open_walk();

	for (const FTSENT *entry; !error && (entry = next_directory(walk));)
		if (holds_units(entry) &&
		    inotify_add_watch(inotify, entry->fts_path, IN_CREATE | IN_DELETE) < 0 &&
		    errno != ENOENT && errno != EACCES)
			error = errno;
	fts_close(walk);
	if (!error)
		return inotify;
	close(inotify);
	errno = error;
	return -1;
}
