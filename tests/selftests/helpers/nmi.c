// SPDX-License-Identifier: GPL-2.0
#include "nmi.h"

#include <errno.h>
#include <stdio.h>

#define MODULE "x86_nmi_pmu"
#define PARAMETERS "/sys/module/" MODULE "/parameters/"

bool nmi_pmu_load(void)
{
	int error;

	if (nr_online_cpus() < 2)
		return false;
	error = load_test_module(MODULE, "");
	must(!error || error == -EEXIST || error == -ENOENT);
	return error != -ENOENT;
}

/* A closed family's counters are released a moment later. */
void nmi_pmu_unload(void)
{
	must(eventually(!unload_module(MODULE)));
}

struct kinperf_event nmi_samples(void)
{
	return EVENT(read_number("", "/sys/bus/event_source/devices/test_nmi/type"), 0,
		     .sample_period = 2);
}

void nmi_watch(pid_t pid)
{
	char text[16];

	snprintf(text, sizeof(text), "%d", pid);
	must(!write_text(text, PARAMETERS "watched_pid"));
}

__u64 nmis_watched(void)
{
	return read_number("", PARAMETERS "watched_nmis");
}
