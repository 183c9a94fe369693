/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_REFRESH_H
#define KP_REFRESH_H

#include <linux/types.h>

struct kp_family;

/* While the probes are held. */
void kp_cpu_refresh(unsigned int cpu);
void kp_cpu_refresh_if_counting(unsigned int cpu);
bool kp_cpu_counts_for(unsigned int cpu, const struct kp_family *family);
void kp_cpu_summon(unsigned int cpu);
bool kp_cpu_is_involved(unsigned int cpu);
void kp_cpus_refresh(void);
void kp_cpus_fold(const struct kp_family *family);

void kp_cpus_refresh_soon(bool others_may_be_running);
void kp_refresh_cancel(void);

#endif /* KP_REFRESH_H */
