/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the files about sysfs's PMUs share. An alias is a name under a PMU's events/. */
#ifndef LKP_PMU_H
#define LKP_PMU_H

#include <limits.h>

#include "names.h"

#define LKP_PMUS LKP_SYSFS "/bus/event_source/devices"

/* pmu_files.c */

/* 1 and its name as sysfs spells it, 0 if there is no such PMU, or a negative errno. */
int lkp_find_pmu(const char *name, char pmu[NAME_MAX + 1]);
/* These two say whether the PMU has the file. */
bool lkp_read_pmu_file(const char *pmu, const char *directory, const char *name,
		       char line[LKP_NAME_SIZE]);
bool lkp_read_alias(const char *pmu, const char *name, char terms[LKP_NAME_SIZE]);
bool lkp_is_alias_name(const char *name);
/* It leaves alone what the alias does not give. */
int lkp_read_scale(const struct lkp_spec *spec, const char *pmu, const char *alias,
		   struct lkp_scale *scale);
/* An lkp_entry_fn whose context is a struct lkp_nearest. */
int lkp_consider_entry(const struct dirent *entry, void *nearest);

/* pmu_terms.c */

/* Append the event under @name. @alias has the terms of the spec's name, or is NULL. */
int lkp_add_pmu_event(const struct lkp_spec *spec, const char *pmu, const char *alias,
		      const char *name);

#endif
