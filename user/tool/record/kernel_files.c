// SPDX-License-Identifier: GPL-2.0
#include "kernel_files.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/alloc.h"
#include "cache.h"

/* A file that holds this process's vdso, which every task of its architecture has. Or -1. */
static int open_vdso(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const ElfW(Ehdr) *image = (const void *)getauxval(AT_SYSINFO_EHDR);
	const int fd = image ? memfd_create("vdso", MFD_CLOEXEC) : -1;

	/* Its table of sections comes last. */
	if (fd < 0 ||
	    write(fd, image, image->e_shoff + (size_t)image->e_shnum * image->e_shentsize) > 0)
		return fd;
	close(fd);
	return -1;
}

static void add_id(struct named_build_id *ids, size_t *count, struct named_build_id id)
{
	if (id.id.size)
		ids[(*count)++] = id;
}

struct named_build_id *kernel_files_ids(const struct kernel_maps *kernel, bool with_vdso,
					size_t *count)
{
	struct named_build_id *ids = xcalloc(kernel->nr_modules + 2, sizeof(*ids));
	const int vdso = with_vdso ? open_vdso() : -1;

	*count = 0;
	for (size_t i = 0; i < kernel->nr_modules; i++) {
		const struct kernel_module *module = &kernel->modules[i];

		add_id(ids, count, (struct named_build_id){ module->id, module->path, true });
	}
	/*
	 * Without it perf would take symbols from any kernel that it finds. It follows the modules,
	 * since samply takes a compressed module for the kernel, and keeps the last that it reads.
	 */
	add_id(ids, count, (struct named_build_id){ kernel->id, KERNEL_NAME, true });
	if (vdso >= 0) {
		add_id(ids, count,
		       (struct named_build_id){ build_id_of_elf(vdso), VDSO_NAME, false });
		close(vdso);
	}
	return ids;
}

static void store(const char *cache, const struct cache_item *item)
{
	const int error = item->id.size ? cache_store(cache, item) : 0;

	if (error)
		cache_warn_of_failure(cache, item->path, error);
}

static int fill_from_fd(int fd, const void *context)
{
	return cache_copy(fd, *(const int *)context, NULL);
}

/* The entry outlives this boot, and the modules' addresses do not, so those are left out. */
static int fill_with_symbols(int fd, const void *context)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	FILE *copy = symbols ? fdopen(dup(fd), "w") : NULL;
	int error = copy ? 0 : errno;
	size_t capacity = 0;
	char *line = NULL;

	while (!error && getline(&line, &capacity, symbols) > 0 && !strchr(line, '['))
		if (fputs(line, copy) < 0)
			error = errno;
	free(line);
	if (copy && fclose(copy) && !error)
		error = errno;
	if (symbols)
		fclose(symbols);
	return error;
}

/* The id of a compressed file cannot be checked here. perf checks it when it reads the entry. */
static void cache_module(const struct kernel_module *module, const char *cache)
{
	const int fd = module->path[0] == '/' ? open(module->path, O_RDONLY | O_CLOEXEC) : -1;
	struct build_id id;

	if (fd < 0)
		return;
	id = build_id_of_elf(fd);
	if (!id.size || build_id_equal(&id, &module->id))
		store(cache,
		      &(struct cache_item){ module->id, module->path, "elf", fill_from_fd, &fd });
	close(fd);
}

void kernel_files_cache(const struct kernel_maps *kernel, const char *cache)
{
	const int vdso = open_vdso();

	if (vdso >= 0) {
		store(cache, &(struct cache_item){ build_id_of_elf(vdso), VDSO_NAME, "vdso",
						   fill_from_fd, &vdso });
		close(vdso);
	}
	if (kernel->sampled && kernel->start)
		store(cache, &(struct cache_item){ kernel->id, KERNEL_NAME, "kallsyms",
						   fill_with_symbols, NULL });
	for (size_t i = 0; i < kernel->nr_modules; i++)
		if (kernel->modules[i].sampled)
			cache_module(&kernel->modules[i], cache);
}
