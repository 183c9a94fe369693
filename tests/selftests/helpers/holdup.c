// SPDX-License-Identifier: GPL-2.0
#include "holdup.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define PARAMETER "/sys/module/%s/parameters/%s"

static const char *const test_modules[] = {
	BIRTH_HOLDUP, EXEC_HOLDUP,   FTRACE_HOLDUP, PMU_HOLDUP,
	RCU_HOLDUP,   SWITCH_HOLDUP, PROBE_CENSUS,  NULL,
};

long long test_module_get(const char *module, const char *parameter)
{
	const long long value = read_number("", PARAMETER, module, parameter);

	must(value >= 0);
	return value;
}

void test_module_set(const char *module, const char *parameter, long long value)
{
	char text[32];

	snprintf(text, sizeof(text), "%lld", value);
	must(!write_text(text, PARAMETER, module, parameter));
}

static bool is_loaded(const char *module)
{
	return read_number("", "/sys/module/%s/refcnt", module) >= 0;
}

void test_modules_remove(void)
{
	/* Every holdup ends first, since removing one module may wait for what another holds. */
	for (const char *const *module = test_modules; *module; module++)
		write_text("0", PARAMETER, *module, "hold");
	for (const char *const *module = test_modules; *module; module++) {
		if (is_loaded(*module))
			must(eventually(!unload_module(*module)));
	}
}

void holdup_begin(const char *module)
{
	test_module_set(module, "hold", true);
}

bool holdup_is_reached(const char *module)
{
	return eventually(test_module_get(module, "held"));
}

void holdup_end(const char *module)
{
	must(test_module_get(module, "held"));
	test_module_set(module, "hold", false);
	must(eventually(!test_module_get(module, "held")));
}

__u32 holdup_pmu_type(void)
{
	const long long type = read_number("", "/sys/bus/event_source/devices/" PMU_HOLDUP "/type");

	must(type >= 0);
	return type;
}

bool set_stall_warnings(bool on)
{
	const bool were_on = !read_number("", PARAMETER, "rcupdate", "rcu_cpu_stall_suppress");

	/* A kernel without the parameter has no warnings. */
	write_text(on ? "0" : "1", PARAMETER, "rcupdate", "rcu_cpu_stall_suppress");
	return were_on;
}

int set_traced_function(const char *name)
{
	static const char filter[] = "/sys/kernel/tracing/set_ftrace_filter";
	const int emptied = open(filter, O_WRONLY | O_TRUNC | O_CLOEXEC);

	if (emptied < 0)
		return -errno;
	close(emptied);
	return name ? write_text(name, filter) : 0;
}

bool ftrace_can_hook_perf(void)
{
	return !set_traced_function("perf_event_mmap\n") && !set_traced_function(NULL);
}
