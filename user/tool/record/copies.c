// SPDX-License-Identifier: GPL-2.0
#include "copies.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/message.h"
#include "cache.h"
#include "mapped_file.h"

/* A bound on the processes that a filesystem can hold up. */
#define MAX_COPIERS 256
#define DEBUG_FILES "/usr/lib/debug/.build-id"

struct copies {
	const char *cache;

	_Atomic unsigned int running;
	_Atomic uint64_t progress;
	_Atomic unsigned int failures;
	int first_error;
	char first_failure[PATH_MAX];
};

struct copy {
	struct copies *copies;
	const struct program *program;
};

struct copies *copies_new(const char *cache)
{
	struct copies *copies = mmap(NULL, sizeof(*copies), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	must_have(copies == MAP_FAILED ? NULL : copies);
	copies->cache = cache;
	return copies;
}

void copies_end(struct copies *copies)
{
	const unsigned int failures = copies->failures, running = copies->running;

	if (failures)
		cache_warn_of_failure(copies->cache, copies->first_failure, copies->first_error);
	if (failures > 1)
		print_warning("%u more file%s did not reach the cache", failures - 1,
			      plural(failures - 1));
	if (running)
		print_warning("gave up copying %u file%s to the build-id cache '%s', as a "
			      "filesystem does not answer; some samples may have no names",
			      running, plural(running), copies->cache);
	munmap(copies, sizeof(*copies));
}

static int fill(int fd, const void *context)
{
	const struct copy *copy = context;
	const struct program *program = copy->program;
	const int error = cache_copy(fd, program->fd, &copy->copies->progress);

	if (error)
		return error;
	if (!mapped_file_is_unchanged(program->fd, &program->status))
		return ESTALE;
	return program->id_is_made_up && !build_id_stamp(fd, &program->id) ? ENOEXEC : 0;
}

static int store(struct copies *copies, const struct program *program, const char *kind)
{
	const struct copy copy = { copies, program };
	const struct cache_item item = { program->id, program->path, kind, fill, &copy };

	return cache_store(copies->cache, &item);
}

/* A distribution's program is stripped, and a debug package has its symbols. */
static int store_debug_file(struct copies *copies, const struct program *program)
{
	struct program debug = { .path = program->path, .id = program->id };
	char id[BUILD_ID_TEXT_SIZE], path[sizeof(DEBUG_FILES "//.debug") + BUILD_ID_TEXT_SIZE];
	int error;

	build_id_format(&program->id, id);
	snprintf(path, sizeof(path), DEBUG_FILES "/%.2s/%s.debug", id, id + 2);
	debug.fd = open(path, O_RDONLY | O_CLOEXEC);
	if (debug.fd < 0)
		return 0;
	error = fstat(debug.fd, &debug.status) ? errno : store(copies, &debug, "debug");
	close(debug.fd);
	return error;
}

static void finish(struct copies *copies, const char *path, int error)
{
	if (error && !copies->failures++) {
		copies->first_error = error;
		snprintf(copies->first_failure, sizeof(copies->first_failure), "%s", path);
	}
	copies->running--;
}

static int compare_ids(const void *left, const void *right)
{
	return memcmp(left, right, sizeof(struct build_id));
}

static bool is_new(const struct build_id *id)
{
	static void *seen; /* a tsearch() tree, of the calling process alone */

	if (tfind(id, &seen, compare_ids))
		return false;
	must_have(tsearch(memcpy(xcalloc(1, sizeof(*id)), id, sizeof(*id)), &seen, compare_ids));
	return true;
}

void copies_begin(struct copies *copies, const struct program *program)
{
	pid_t pid;

	if (!is_new(&program->id) || cache_has(copies->cache, &program->id, "elf"))
		return;
	pid = copies->running++ < MAX_COPIERS ? fork() : -1;
	if (pid < 0)
		finish(copies, program->path, EAGAIN);
	if (pid)
		return;
	finish(copies, program->path,
	       store(copies, program, "elf") ?: store_debug_file(copies, program));
	_exit(0);
}

bool copies_are_done(const struct copies *copies)
{
	return !copies->running;
}

uint64_t copies_progress(const struct copies *copies)
{
	return copies->progress;
}
