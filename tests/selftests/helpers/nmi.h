/* SPDX-License-Identifier: GPL-2.0 */
/* The PMU of tests/modules/x86_nmi_pmu.c, which sends NMIs to every CPU but the first. */
#ifndef HELPERS_NMI_H
#define HELPERS_NMI_H

#include "family.h"

#define NMI_NEEDS "needs x86, two CPUs and the x86_nmi_pmu test module"

bool nmi_pmu_load(void);
/* No family may be using it. */
void nmi_pmu_unload(void);
/* One sample for each NMI. */
struct kinperf_event nmi_samples(void);
/* The PMU's own count of the NMIs that interrupt a process. */
void nmi_watch(pid_t pid);
__u64 nmis_watched(void);

#endif
