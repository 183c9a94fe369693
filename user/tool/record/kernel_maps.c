// SPDX-License-Identifier: GPL-2.0
#include "kernel_maps.h"

#include <elf.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "util/message.h"

#define NAME_SIZE 64
#define NOTE_ALIGN 4

size_t kernel_build_id(uint8_t id[BUILD_ID_MAX_SIZE])
{
	FILE *notes = fopen("/sys/kernel/notes", "re");
	size_t size = 0;
	Elf64_Nhdr note;
	char body[256];

	if (!notes)
		return 0;
	while (!size && fread(&note, sizeof(note), 1, notes) == 1) {
		const size_t name_size = roundup((size_t)note.n_namesz, NOTE_ALIGN);
		const size_t body_size = name_size + roundup((size_t)note.n_descsz, NOTE_ALIGN);

		if (body_size > sizeof(body) || fread(body, 1, body_size, notes) != body_size)
			break;
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(body, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU))) {
			size = MIN(note.n_descsz, BUILD_ID_MAX_SIZE);
			memcpy(id, body + name_size, size);
		}
	}
	fclose(notes);
	return size;
}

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
		struct perf_map map = { .pid = KERNEL_PID };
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
	char symbol[NAME_SIZE], path[sizeof(KERNEL_NAME) + NAME_SIZE];
	const uint64_t start = find_text_start(symbol);
	struct perf_map map = { .pid = KERNEL_PID, .start = start, .offset = start };

	if (!start) {
		print_warning("/proc/kallsyms gives no addresses, so kernel samples will have no "
			      "symbols; run as root with kernel.kptr_restrict below 2, or add :u "
			      "to the event");
		return;
	}
	map.length = write_modules(data, start) - start;
	snprintf(path, sizeof(path), KERNEL_NAME "%s", symbol);
	perf_data_put_map(data, PERF_RECORD_MISC_KERNEL, &map, path, 0);
}
