// SPDX-License-Identifier: GPL-2.0
#include "test_pmu.h"

#include <errno.h>
#include <stdio.h>

#define PARAMETER "/sys/module/%s/parameters/%s"

bool test_pmu_load(const char *name)
{
	int error = load_test_module(name, "");

	if (error == -EEXIST && test_pmu_unload(name))
		error = load_test_module(name, "");
	must(!error || error == -ENOENT);
	return !error;
}

bool test_pmu_unload(const char *name)
{
	return eventually(!unload_module(name));
}

struct kinperf_event test_pmu_event(const char *name)
{
	return EVENT(read_number("", "/sys/bus/event_source/devices/%s/type", name), 0);
}

void test_pmu_set(const char *name, const char *parameter, long long value)
{
	char text[32];

	snprintf(text, sizeof(text), "%lld", value);
	must(!write_text(text, PARAMETER, name, parameter));
}

long long test_pmu_get(const char *name, const char *parameter)
{
	return read_number("", PARAMETER, name, parameter);
}
