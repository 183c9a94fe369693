// SPDX-License-Identifier: GPL-2.0
/* Each CPU's state. The files in probes/ change it. */
#include "state/cpu.h"

DEFINE_PER_CPU_ALIGNED(struct kp_cpu, kp_cpus);
