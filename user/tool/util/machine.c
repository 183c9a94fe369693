// SPDX-License-Identifier: GPL-2.0
#include "machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "clock.h"

#define ARM_CPU_ID "/sys/devices/system/cpu/cpu0/regs/identification/midr_el1"

/* From a line of the form "KEY<tabs>: VALUE". */
static void take_field(const char *line, const char *key, char *value, size_t size)
{
	const size_t length = strlen(key);
	const char *text = strstr(line, ": ");

	if (text && !strncmp(line, key, length) && line[length] == '\t')
		snprintf(value, size, "%.*s", (int)strcspn(text + 2, "\n"), text + 2);
}

/* The first CPU's lines of /proc/cpuinfo. Those of x86 give all; arm64's give at most the name. */
static void read_cpuinfo(struct machine *machine)
{
	char vendor[16] = "", family[8] = "", model[8] = "", stepping[8] = "", *line = NULL;
	FILE *file = fopen("/proc/cpuinfo", "re");
	size_t capacity = 0;

	if (!file)
		return;
	while (getline(&line, &capacity, file) > 1) {
		take_field(line, "model name", machine->cpu_name, sizeof(machine->cpu_name));
		take_field(line, "vendor_id", vendor, sizeof(vendor));
		take_field(line, "cpu family", family, sizeof(family));
		take_field(line, "model", model, sizeof(model));
		take_field(line, "stepping", stepping, sizeof(stepping));
	}
	free(line);
	fclose(file);
	if (*vendor)
		snprintf(machine->cpu_id, sizeof(machine->cpu_id), "%s,%s,%s,%s", vendor, family,
			 model, stepping);
}

static void read_arm_cpu_id(struct machine *machine)
{
	FILE *file = fopen(ARM_CPU_ID, "re");

	if (!file)
		return;
	if (fgets(machine->cpu_id, sizeof(machine->cpu_id), file))
		machine->cpu_id[strcspn(machine->cpu_id, "\n")] = '\0';
	fclose(file);
}

void machine_describe(struct machine *machine)
{
	struct timespec wall;

	*machine = (struct machine){
		.nr_cpus = sysconf(_SC_NPROCESSORS_CONF),
		.nr_online_cpus = sysconf(_SC_NPROCESSORS_ONLN),
		.cpu_id = "unknown",
	};
	uname(&machine->system);
	snprintf(machine->cpu_name, sizeof(machine->cpu_name), "%s", machine->system.machine);
	read_cpuinfo(machine);
	read_arm_cpu_id(machine);
	clock_gettime(CLOCK_REALTIME, &wall);
	machine->wall_time = wall.tv_sec * NSEC_PER_SEC + wall.tv_nsec;
	machine->record_time = now_ns();
}
