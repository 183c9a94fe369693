// SPDX-License-Identifier: GPL-2.0
#include "kernel_maps.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "util/alloc.h"
#include "util/message.h"

/*
 * Find the symbol by which perf relocates the kernel. It is among the first, which matters: reading
 * all of the list takes longer than many commands.
 */
static void find_text_start(struct kernel_maps *kernel)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	char name[KERNEL_SYMBOL_SIZE];
	size_t capacity = 0;
	char *line = NULL;
	uint64_t address;

	if (!symbols) {
		const char *advice = errno == EMFILE ? "raise 'ulimit -n'" : "add :u to the event";

		print_warning("cannot read /proc/kallsyms: %s, so kernel samples will have no "
			      "symbols; %s",
			      strerror(errno), advice);
		return;
	}
	while (getline(&line, &capacity, symbols) > 0) {
		if (sscanf(line, "%" SCNx64 " %*c %63s", &address, name) != 2)
			continue;
		if (kernel->first_symbol && (address != kernel->start || !address))
			break;
		/* Where both are there, perf takes the first of these. */
		if (!strcmp(name, "_text"))
			kernel->first_symbol = "_text";
		else if (!strcmp(name, "_stext") && !kernel->first_symbol)
			kernel->first_symbol = "_stext";
		if (kernel->first_symbol)
			kernel->start = address;
	}
	free(line);
	fclose(symbols);
	if (!kernel->start)
		print_warning("/proc/kallsyms gives no addresses, so kernel samples will have no "
			      "symbols; run as root with kernel.kptr_restrict below 2, or add :u "
			      "to the event");
}

static void read_modules(struct kernel_maps *kernel)
{
	FILE *list = fopen("/proc/modules", "re");
	size_t capacity = 0;
	char *line = NULL;

	if (!list)
		return;
	while (getline(&line, &capacity, list) > 0) {
		struct kernel_module module = {};

		if (sscanf(line, "%63s %" SCNu64 " %*s %*s %*s %" SCNx64, module.name,
			   &module.length, &module.start) != 3 ||
		    !module.start)
			continue;
		module.path = xasprintf("[%s]", module.name);
		kernel->modules =
			xreallocarray(kernel->modules, kernel->nr_modules + 1, sizeof(module));
		kernel->modules[kernel->nr_modules++] = module;
	}
	free(line);
	fclose(list);
}

static int compare_names(const void *left, const void *right)
{
	const struct kernel_module *a = left, *b = right;

	return strcmp(a->name, b->name);
}

static int compare_starts(const void *left, const void *right)
{
	const struct kernel_module *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

/* The loaded module that a path such as kernel/fs/a-b.ko.xz is of, or NULL. */
static struct kernel_module *module_of_file(const struct kernel_maps *kernel, const char *path)
{
	const char *base = basename(path);
	struct kernel_module key;
	size_t i;

	for (i = 0; base[i] && base[i] != '.' && i < sizeof(key.name) - 1; i++)
		key.name[i] = (char)(base[i] == '-' ? '_' : base[i]);
	key.name[i] = '\0';
	return bsearch(&key, kernel->modules, kernel->nr_modules, sizeof(key), compare_names);
}

static void read_module_id(struct kernel_module *module)
{
	char *path = xasprintf("/sys/module/%s/notes/.note.gnu.build-id", module->name);

	module->id = build_id_of_notes(path);
	free(path);
}

/* Only with its id, or perf would trust the file even after it has been replaced. */
static void find_module_files(struct kernel_maps *kernel)
{
	struct utsname system;
	size_t capacity = 0;
	char *line;
	FILE *list;

	for (size_t i = 0; i < kernel->nr_modules; i++)
		read_module_id(&kernel->modules[i]);
	uname(&system);
	line = xasprintf("/lib/modules/%s/modules.dep", system.release);
	list = fopen(line, "re");
	free(line);
	if (!list)
		return;
	line = NULL;
	qsort(kernel->modules, kernel->nr_modules, sizeof(*kernel->modules), compare_names);
	while (getline(&line, &capacity, list) > 0) {
		struct kernel_module *module;

		line[strcspn(line, ":")] = '\0';
		module = module_of_file(kernel, line);
		if (module && module->id.size) {
			free(module->path);
			module->path = xasprintf("/lib/modules/%s/%s", system.release, line);
		}
	}
	free(line);
	fclose(list);
}

void kernel_maps_read(struct kernel_maps *kernel, bool module_files)
{
	*kernel = (struct kernel_maps){ .id = build_id_of_notes("/sys/kernel/notes") };
	find_text_start(kernel);
	if (!kernel->start)
		return;
	kernel->length = UINT64_MAX - kernel->start;
	read_modules(kernel);
	if (!kernel->nr_modules)
		return;
	if (module_files)
		find_module_files(kernel);
	qsort(kernel->modules, kernel->nr_modules, sizeof(*kernel->modules), compare_starts);
	/* The kernel's own map ends at the first module above it. */
	for (size_t i = kernel->nr_modules; i-- && kernel->modules[i].start > kernel->start;)
		kernel->length = kernel->modules[i].start - kernel->start;
}

void kernel_maps_free(struct kernel_maps *kernel)
{
	for (size_t i = 0; i < kernel->nr_modules; i++)
		free(kernel->modules[i].path);
	free(kernel->modules);
}

void kernel_maps_write(const struct kernel_maps *kernel, struct perf_data *data)
{
	char path[sizeof(KERNEL_NAME) + KERNEL_SYMBOL_SIZE];
	struct perf_map map = {
		.pid = HOST_PID,
		.start = kernel->start,
		.length = kernel->length,
		.offset = kernel->start,
	};

	if (!kernel->start)
		return;
	snprintf(path, sizeof(path), KERNEL_NAME "%s", kernel->first_symbol);
	perf_data_put_kernel_map(data, &map, path);
	map.offset = 0;
	for (size_t i = 0; i < kernel->nr_modules; i++) {
		map.start = kernel->modules[i].start;
		map.length = kernel->modules[i].length;
		perf_data_put_kernel_map(data, &map, kernel->modules[i].path);
	}
}

/* A module's length includes data that lies elsewhere, so take the last that starts early enough. */
static void mark_module(struct kernel_maps *kernel, uint64_t address)
{
	size_t low = 0, high = kernel->nr_modules;

	while (low < high) {
		const size_t middle = (low + high) / 2;

		if (kernel->modules[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (low && address - kernel->modules[low - 1].start < kernel->modules[low - 1].length)
		kernel->modules[low - 1].sampled = true;
}

static void mark(struct kernel_maps *kernel, uint64_t address)
{
	if (address - kernel->start >= kernel->length)
		mark_module(kernel, address);
}

void kernel_maps_mark(struct kernel_maps *kernel, const struct kinperf_sample *sample,
		      bool has_chain)
{
	const __u64 *const chain = (const void *)(sample + 1); /* its length comes first */

	kernel->sampled = true;
	mark(kernel, sample->ip);
	for (uint64_t i = 1; has_chain && i <= chain[0] && chain[i] != PERF_CONTEXT_USER; i++)
		mark(kernel, chain[i]);
}
