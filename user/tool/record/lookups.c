// SPDX-License-Identifier: GPL-2.0
#include "lookups.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/thread.h"

/* Waits are counted in steps, so that a pause of the whole machine uses up only one. */
#define STEP_MS 50
#define PATIENT_STEPS 100
#define HURRIED_STEPS 10
#define MAX_WARNINGS 5
#define STEADY_BITS 12

struct file_key {
	uint32_t major, minor;
	uint64_t inode, generation;
};

/* What is known of a path and an inode. */
struct file {
	struct file_key key;
	const char *path;
	struct finding finding;
	uint64_t since, until; /* the times of mappings for which the finding holds */
};

struct trouble {
	char *path;
	int error; /* 0 for a program that was found, but has no build id */
};

struct lookups {
	struct finder *finder;
	pthread_t thread;

	_Atomic enum lookup_pace pace;
	/* The hashes of steady files. One that another has pushed out only seems new again. */
	_Atomic uint64_t steady[1 << STEADY_BITS];

	pthread_mutex_t lock; /* for these, and each batch's next and done */
	pthread_cond_t changed;
	struct lookup_batch *first, *last;
	bool ending;

	/* The thread's own, until it is idle. */
	bool has_timed_out;
	void *files; /* this and the next two are tsearch() trees */
	void *listed_programs;
	void *troubled_paths;
	struct named_build_id *programs;
	size_t nr_programs;
	struct trouble troubles[MAX_WARNINGS];
	size_t nr_troubles;
};

static int compare_files(const void *left, const void *right)
{
	const struct file *a = left, *b = right;

	/* This nearly always decides, and needs no call. */
	if (a->key.inode != b->key.inode)
		return a->key.inode < b->key.inode ? -1 : 1;
	return memcmp(&a->key, &b->key, sizeof(a->key)) ?: strcmp(a->path, b->path);
}

static int compare_texts(const void *left, const void *right)
{
	return strcmp(left, right);
}

/* Returns the set's own copy of @text if that is new, and otherwise NULL. */
static char *add_text(void **set, const char *text)
{
	char *copy;

	if (tfind(text, set, compare_texts))
		return NULL;
	copy = xstrdup(text);
	must_have(tsearch(copy, set, compare_texts));
	return copy;
}

static struct file *file_of(struct lookups *lookups, const struct perf_map_record *record)
{
	const struct perf_map *map = &record->map;
	const struct file wanted = {
		.key = { map->major, map->minor, map->inode, map->inode_generation },
		.path = record->path,
	};
	struct file **known = tfind(&wanted, &lookups->files, compare_files), *file;
	size_t path_size;

	if (known)
		return *known;
	path_size = strlen(record->path) + 1;
	file = xcalloc(1, sizeof(*file) + path_size);
	file->key = wanted.key;
	file->path = memcpy(file + 1, record->path, path_size);
	must_have(tsearch(file, &lookups->files, compare_files));
	return file;
}

static void list_program(struct lookups *lookups, const struct file *file)
{
	char id[BUILD_ID_TEXT_SIZE], *key, *kept;

	build_id_format(&file->finding.id, id);
	key = xasprintf("%s %s", id, file->path);
	kept = add_text(&lookups->listed_programs, key);
	free(key);
	if (!kept)
		return;
	/* The room doubles when the count reaches a power of two. */
	if (!(lookups->nr_programs & (lookups->nr_programs - 1)))
		lookups->programs = xreallocarray(lookups->programs, 2 * lookups->nr_programs + 1,
						  sizeof(*lookups->programs));
	lookups->programs[lookups->nr_programs++] =
		(struct named_build_id){ .id = file->finding.id, .name = kept + strlen(id) + 1 };
}

static void note_trouble(struct lookups *lookups, const struct file *file)
{
	char *path = add_text(&lookups->troubled_paths, file->path);

	if (path && lookups->nr_troubles++ < MAX_WARNINGS)
		lookups->troubles[lookups->nr_troubles - 1] =
			(struct trouble){ path, file->finding.error };
}

static unsigned int steps_allowed(const struct lookups *lookups)
{
	const enum lookup_pace pace = lookups->pace;

	if (pace == LOOKUPS_CANCELLED)
		return 0;
	return pace == LOOKUPS_HURRIED || lookups->has_timed_out ? HURRIED_STEPS : PATIENT_STEPS;
}

static struct finding ask(struct lookups *lookups, const struct lookup *lookup,
			  const struct perf_map_record *record)
{
	struct file_mapping mapping = { .map = record->map, .time = lookup->time };
	struct finding finding = { .error = ETIMEDOUT };

	if (!steps_allowed(lookups))
		return finding;
	memcpy(mapping.ancestors, lookup->ancestors, sizeof(mapping.ancestors));
	finder_ask(lookups->finder, &mapping, record->path);
	for (unsigned int step = 0; step < steps_allowed(lookups); step++)
		if (finder_wait(lookups->finder, STEP_MS, &finding))
			return finding;
	finder_abandon(lookups->finder);
	lookups->has_timed_out = true;
	return finding;
}

/* An answer covers each mapping from the one that was asked about to the time of asking. */
static bool is_known(const struct file *file, const struct lookup *lookup)
{
	if (file->finding.error)
		return file->finding.error == ETIMEDOUT;
	return !lookup->from_proc && lookup->time >= file->since && lookup->time < file->until;
}

static uint64_t hash_of(const struct perf_map *map)
{
	const uint64_t odd = 0x9e3779b97f4a7c15, device = (uint64_t)map->major << 32 | map->minor;

	return ((device * odd + map->inode_generation) * odd + map->inode) * odd;
}

static size_t place_of(uint64_t hash)
{
	return hash >> (64 - STEADY_BITS);
}

bool lookups_is_steady(const struct lookups *lookups, const struct perf_map *map)
{
	const uint64_t hash = hash_of(map);

	return lookups->steady[place_of(hash)] == hash;
}

static void note_steadiness(struct lookups *lookups, const struct perf_map *map,
			    const struct finding *before, const struct finding *now)
{
	const uint64_t hash = hash_of(map);
	const bool is_steady = !now->error && build_id_equal(&before->id, &now->id) &&
			       (now->outlives_task || lookups_is_steady(lookups, map));

	lookups->steady[place_of(hash)] = is_steady ? hash : 0;
}

static void look_up(struct lookups *lookups, struct lookup *lookup, const char *records)
{
	const struct perf_map_record *record = (const void *)(records + lookup->offset);
	struct file *file = file_of(lookups, record);
	const struct finding *finding = &file->finding;

	if (!is_known(file, lookup)) {
		const struct finding before = *finding;

		file->since = lookup->time;
		file->until = now_ns();
		file->finding = ask(lookups, lookup, record);
		note_steadiness(lookups, &record->map, &before, finding);
		if (finding->id.size && !build_id_equal(&before.id, &finding->id))
			list_program(lookups, file);
	}
	lookup->finding = *finding;
	if (record->map.protection & PROT_EXEC &&
	    (finding->error || (finding->is_program && !finding->id.size)))
		note_trouble(lookups, file);
}

static void *serve(void *context)
{
	struct lookups *lookups = context;

	pthread_mutex_lock(&lookups->lock);
	while (lookups->first || !lookups->ending) {
		struct lookup_batch *batch = lookups->first;

		if (!batch) {
			pthread_cond_wait(&lookups->changed, &lookups->lock);
			continue;
		}
		pthread_mutex_unlock(&lookups->lock);
		for (size_t i = 0; i < batch->count; i++)
			look_up(lookups, &batch->lookups[i], batch->records);
		pthread_mutex_lock(&lookups->lock);
		lookups->first = batch->next;
		batch->done = true;
		pthread_cond_broadcast(&lookups->changed);
	}
	pthread_mutex_unlock(&lookups->lock);
	return NULL;
}

struct lookups *lookups_start(struct finder *finder)
{
	struct lookups *lookups = xcalloc(1, sizeof(*lookups));

	lookups->finder = finder;
	pthread_mutex_init(&lookups->lock, NULL);
	pthread_cond_init(&lookups->changed, NULL);
	lookups->thread = thread_start(serve, lookups);
	return lookups;
}

void lookups_submit(struct lookups *lookups, struct lookup_batch *batch)
{
	pthread_mutex_lock(&lookups->lock);
	*(lookups->first ? &lookups->last->next : &lookups->first) = batch;
	lookups->last = batch;
	pthread_mutex_unlock(&lookups->lock);
	pthread_cond_broadcast(&lookups->changed);
}

void lookups_wait(struct lookups *lookups, const struct lookup_batch *batch)
{
	pthread_mutex_lock(&lookups->lock);
	while (!batch->done)
		pthread_cond_wait(&lookups->changed, &lookups->lock);
	pthread_mutex_unlock(&lookups->lock);
}

void lookups_set_pace(struct lookups *lookups, enum lookup_pace pace)
{
	lookups->pace = pace;
}

bool lookups_are_idle(struct lookups *lookups)
{
	bool idle;

	pthread_mutex_lock(&lookups->lock);
	idle = !lookups->first;
	pthread_mutex_unlock(&lookups->lock);
	return idle;
}

const struct named_build_id *lookups_programs(const struct lookups *lookups, size_t *count)
{
	*count = lookups->nr_programs;
	return lookups->programs;
}

static const char *cause_of(int error)
{
	switch (error) {
	case ENOENT:
		return "it was gone before kinperf could open it";
	case ESTALE:
		return "it may have changed before kinperf could open it";
	case ETIMEDOUT:
		return "its filesystem did not answer";
	case EWOULDBLOCK:
		return "a process holds a lease on it";
	case ENOEXEC:
		return "it has no build id, and is not at that path here";
	default:
		return strerror(error);
	}
}

static void warn_of_trouble(const struct trouble *trouble)
{
	if (trouble->error)
		print_warning(
			"samples in '%s' may have no names: %s; with -B, perf takes them from "
			"whatever file has that path",
			trouble->path, cause_of(trouble->error));
	else
		print_warning(
			"'%s' has no build id, so perf will not notice if it is rebuilt; link "
			"it with --build-id, or let kinperf fill the build-id cache",
			trouble->path);
}

void lookups_end(struct lookups *lookups)
{
	pthread_mutex_lock(&lookups->lock);
	lookups->ending = true;
	pthread_mutex_unlock(&lookups->lock);
	pthread_cond_broadcast(&lookups->changed);
	pthread_join(lookups->thread, NULL);

	for (size_t i = 0; i < lookups->nr_troubles && i < MAX_WARNINGS; i++)
		warn_of_trouble(&lookups->troubles[i]);
	if (lookups->nr_troubles > MAX_WARNINGS)
		print_warning("%zu more file%s could not be identified",
			      lookups->nr_troubles - MAX_WARNINGS,
			      plural(lookups->nr_troubles - MAX_WARNINGS));
	tdestroy(lookups->files, free);
	tdestroy(lookups->listed_programs, free);
	tdestroy(lookups->troubled_paths, free);
	free(lookups->programs);
	free(lookups);
}
