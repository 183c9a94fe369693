/* SPDX-License-Identifier: GPL-2.0 */
/* Switching a family on and off, and what happened while it was on. */
#ifndef KINPERF_TOOL_RUN_METER_H
#define KINPERF_TOOL_RUN_METER_H

#include <libkinperf.h>

/* Start with zeros. */
struct meter {
	uint64_t enabled_ns; /* before @since_ns */
	uint64_t since_ns; /* 0 while it is off */
	struct kinperf_status status_since; /* as of then */
	/* As of when it was last switched off. Births and moves are those while it was on. */
	struct {
		uint64_t adopted, born, moved_in, moved_out, peak_members;
	} tasks;
};

/* Count from @start_ns, and all births so far, for a family that is on from the start of its run. */
void meter_start(struct meter *meter, uint64_t start_ns);
/* Dies if the module refuses. */
void meter_switch(struct meter *meter, struct kinperf_family *family, bool enabled);
/* The wall time so far during which it was on. Any thread may ask at any time. */
uint64_t meter_elapsed(const struct meter *meter);

#endif
