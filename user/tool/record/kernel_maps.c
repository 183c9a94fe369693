// SPDX-License-Identifier: GPL-2.0
#include "kernel_maps.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../message.h"

#define HOST_PID UINT32_MAX /* as perf names the kernel that it runs on */
#define NAME_SIZE 64

/*
 * The address of the symbol by which perf relocates the kernel, or 0 if it is hidden. It is among
 * the first, which matters: reading all of the list takes longer than many commands.
 */
static uint64_t find_text_start(char name[NAME_SIZE])
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	uint64_t start = 0, address;
	char *line = NULL;
	size_t capacity = 0;

	if (!symbols)
		return 0;
	while (getline(&line, &capacity, symbols) > 0) {
		if (sscanf(line, "%" SCNx64 " %*c %63s", &address, name) == 2 &&
		    (!strcmp(name, "_text") || !strcmp(name, "_stext"))) {
			start = address;
			break;
		}
	}
	free(line);
	fclose(symbols);
	return start;
}

/* Returns where the first module above @text_start begins, so that the kernel's map ends there. */
static uint64_t write_modules(struct perf_data *data, uint64_t text_start)
{
	FILE *modules = fopen("/proc/modules", "re");
	uint64_t text_end = UINT64_MAX;
	char *line = NULL;
	size_t capacity = 0;

	if (!modules)
		return text_end;
	while (getline(&line, &capacity, modules) > 0) {
		struct perf_map map = { .pid = HOST_PID };
		char name[NAME_SIZE], path[NAME_SIZE + sizeof("[]")];

		if (sscanf(line, "%63s %" SCNu64 " %*s %*s %*s %" SCNx64, name, &map.length,
			   &map.start) != 3 ||
		    !map.start)
			continue;
		snprintf(path, sizeof(path), "[%s]", name);
		perf_data_put_map(data, PERF_RECORD_MISC_KERNEL, &map, path, 0);
		if (map.start > text_start && map.start < text_end)
			text_end = map.start;
	}
	free(line);
	fclose(modules);
	return text_end;
}

void kernel_maps_write(struct perf_data *data)
{
	char symbol[NAME_SIZE], path[sizeof("[kernel.kallsyms]") + NAME_SIZE];
	const uint64_t start = find_text_start(symbol);
	struct perf_map map = { .pid = HOST_PID, .start = start, .offset = start };

	if (!start) {
		print_warning("/proc/kallsyms gives no addresses, so kernel samples will have no "
			      "symbols; run as root with kernel.kptr_restrict below 2, or add :u "
			      "to the event");
		return;
	}
	map.length = write_modules(data, start) - start;
	snprintf(path, sizeof(path), "[kernel.kallsyms]%s", symbol);
	perf_data_put_map(data, PERF_RECORD_MISC_KERNEL, &map, path, 0);
}
