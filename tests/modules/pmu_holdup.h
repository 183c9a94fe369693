/* SPDX-License-Identifier: GPL-2.0 */
/* The events of pmu_holdup.c, for it and for its tests. */
#ifndef PMU_HOLDUP_H
#define PMU_HOLDUP_H

enum pmu_holdup_config {
	/* Its release is held up. */
	HELD_IN_RELEASE,
	/* Its creation is held up, on the CPU that the "holding_cpu" parameter names. */
	HELD_IN_CREATION,
	/*
	 * When it is scheduled in, it ends the holdup, and lingers until another CPU has scheduled
	 * an event in and a moment more. The "overlaps" parameter counts the times that one did.
	 * Meanwhile the younger events of its own CPU are inactive.
	 */
	LINGERS_IN_ADD,
};

#endif
