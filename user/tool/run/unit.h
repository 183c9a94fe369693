/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The cgroups of systemd's units, found by their names in the hierarchy. That needs no bus, so it
 * also works in a sandbox or for another user's units. Results of type char * are to be freed.
 */
#ifndef KINPERF_TOOL_RUN_UNIT_H
#define KINPERF_TOOL_RUN_UNIT_H

#include <stdbool.h>

/* Whether @name has no slash, and ends as the units do that have cgroups. */
bool unit_is_name(const char *name);
/* Whether a directory called @entry would be the cgroup of the unit or template @name. */
bool unit_has_entry(const char *name, const char *entry);

/*
 * The directory of the running unit @name, or NULL if there is none or several. As for systemctl,
 * the system's unit goes before users'. A template stands for the slice of all its instances.
 */
char *unit_directory(const char *name);
/* Likewise, but never another user's, who could choose any name while the system's unit is down. */
char *unit_trusted_directory(const char *name);
/* Why @name, a path or a unit, leads to no cgroup, and what may have been meant. */
char *unit_explain_absence(const char *name);

/* Whether a directory called @entry could have units in it. */
bool unit_is_holder(const char *entry);
/* A new inotify fd that tells of each directory that is created where a unit could be, or -1. */
int unit_watch_slices(void);

#endif
