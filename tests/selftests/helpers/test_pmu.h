/* SPDX-License-Identifier: GPL-2.0 */
/* The PMUs of tests/modules. Each has the name of its module. */
#ifndef HELPERS_TEST_PMU_H
#define HELPERS_TEST_PMU_H

#include "family.h"

#define AWKWARD_PMU "awkward_pmu"
#define PARTIAL_PMU "partial_pmu"

#define NEED_TEST_PMU(name) NEED(test_pmu_load(name), "needs " name ".ko in KINPERF_TEST_MODULES")

/* False if there is no such module. One that an earlier test left is loaded afresh. */
bool test_pmu_load(const char *name);
/* Waits until its events are gone, and says whether they went. */
bool test_pmu_unload(const char *name);
/* Its event with a config of 0 */
struct kinperf_event test_pmu_event(const char *name);

/* The module's parameters */
void test_pmu_set(const char *name, const char *parameter, long long value);
long long test_pmu_get(const char *name, const char *parameter);

#endif
