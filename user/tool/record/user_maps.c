// SPDX-License-Identifier: GPL-2.0
#include "user_maps.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "family/family.h"
#include "util/alloc.h"
#include "util/message.h"

#define NR_PIDS (4 * 1024 * 1024) /* the kernel's PID_MAX_LIMIT */

/* A bit for each id, so memory does not depend on how many tasks come and go. */
struct id_set {
	unsigned char bits[NR_PIDS / CHAR_BIT];
};

struct user_maps {
	struct perf_data *data;
	bool has_mmap_records;
	bool proc_is_ours; /* it shows this pid namespace */
	uint64_t unreadable; /* times that a living process could not be read */
	uint64_t listing_time;
	struct id_set named; /* threads whose names the file has */
	struct id_set mapped; /* processes whose mappings it has */
};

/* PERF_RECORD_FORK and PERF_RECORD_EXIT */
struct task_record {
	struct perf_event_header header;
	uint32_t pid, parent_pid, tid, parent_tid;
	uint64_t time;
};

static bool has(const struct id_set *set, uint32_t id)
{
	return set->bits[id % NR_PIDS / CHAR_BIT] & 1U << id % CHAR_BIT;
}

static void assign(struct id_set *set, uint32_t id, bool present)
{
	if (has(set, id) != present)
		set->bits[id % NR_PIDS / CHAR_BIT] ^= 1U << id % CHAR_BIT;
}

static bool proc_shows_own_namespace(void)
{
	char link[16] = "";

	return readlink("/proc/self", link, sizeof(link) - 1) > 0 &&
	       strtol(link, NULL, 10) == getpid();
}

struct user_maps *user_maps_new(struct perf_data *data, bool has_mmap_records)
{
	struct user_maps *maps = xcalloc(1, sizeof(*maps));

	maps->data = data;
	maps->has_mmap_records = has_mmap_records;
	maps->proc_is_ours = proc_shows_own_namespace();
	return maps;
}

void user_maps_free(struct user_maps *maps)
{
	free(maps);
}

static FILE *open_in_proc(struct user_maps *maps, uint32_t tid, const char *name)
{
	char path[32];

	if (!maps->proc_is_ours) {
		errno = EXDEV;
		return NULL;
	}
	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/%s", tid, name);
	return fopen(path, "re");
}

static void write_map(struct perf_data *data, struct perf_map map, char *line, uint64_t time)
{
	uint16_t misc = PERF_RECORD_MISC_USER;
	char access[5];
	int path_offset;
	uint64_t end;
	char *path;

	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n", &map.start,
		   &end, access, &map.offset, &map.major, &map.minor, &map.inode,
		   &path_offset) != 7)
		return;
	/* perf finds the tables that it unwinds a stack by in a file's other mappings. */
	if (!strchr(access, 'x') && !(map.inode && data->sample_parts & KINPERF_SAMPLE_USER_STACK))
		return;
	path = line + path_offset;
	path[strcspn(path, "\n")] = '\0';
	if (!strcmp(path, "[vsyscall]"))
		return;
	map.length = end - map.start;
	map.protection = (strchr(access, 'r') ? PROT_READ : 0) |
			 (strchr(access, 'w') ? PROT_WRITE : 0) |
			 (strchr(access, 'x') ? PROT_EXEC : 0);
	map.flags = strchr(access, 's') ? MAP_SHARED : MAP_PRIVATE;
	if (!(map.protection & PROT_EXEC))
		misc |= PERF_RECORD_MISC_MMAP_DATA;
	perf_data_put_map(data, misc, &map, *path ? path : "//anon", time);
}

/* Read through thread @tid, since a leader that has exited shows none. False if none was there. */
static bool write_maps(struct user_maps *maps, uint32_t pid, uint32_t tid, uint64_t time)
{
	FILE *file = open_in_proc(maps, tid, "maps");
	bool found = false;
	char *line = NULL;
	size_t capacity = 0;

	if (!file) {
		if (errno == ENOENT || errno == ESRCH)
			return false;
		maps->unreadable++;
		return true;
	}
	while (getline(&line, &capacity, file) > 0) {
		write_map(maps->data, (struct perf_map){ .pid = pid, .tid = tid }, line, time);
		found = true;
	}
	free(line);
	fclose(file);
	return found;
}

static void write_name(struct user_maps *maps, uint32_t pid, uint32_t tid, uint64_t time)
{
	FILE *file = open_in_proc(maps, tid, "comm");
	char name[KINPERF_NAME_SIZE];
	size_t length;

	if (!file)
		return;
	length = fread(name, 1, sizeof(name), file);
	fclose(file);
	if (length) {
		name[length - 1] = '\0'; /* the newline */
		perf_data_put_name(maps->data, pid, tid, name, time);
		assign(&maps->named, tid, true);
	}
}

static int add_member(const struct kinperf_member *member, void *context)
{
	struct user_maps *maps = context;
	const uint64_t time = maps->listing_time;

	if (!member->pid)
		return 0;
	if (!has(&maps->named, member->tid)) {
		perf_data_put_name(maps->data, member->pid, member->tid, member->name, time);
		assign(&maps->named, member->tid, true);
	}
	if (!has(&maps->mapped, member->pid))
		assign(&maps->mapped, member->pid,
		       write_maps(maps, member->pid, member->tid, time));
	return 0;
}

void user_maps_add_members(struct user_maps *maps, struct kinperf_family *family, uint64_t time)
{
	maps->listing_time = time;
	family_visit_members(family, add_member, maps);
}

/* perf gives a child what it knows of the parent, which is nothing if that exited too soon. */
static void follow_birth(struct user_maps *maps, const struct task_record *birth)
{
	bool mapped = has(&maps->mapped, birth->parent_pid);

	if (!mapped && maps->has_mmap_records)
		mapped = write_maps(maps, birth->pid, birth->tid, birth->time);
	assign(&maps->mapped, birth->pid, mapped);
	assign(&maps->named, birth->tid, has(&maps->named, birth->parent_tid));
	if (!has(&maps->named, birth->tid))
		write_name(maps, birth->pid, birth->tid, birth->time);
}

void user_maps_follow(struct user_maps *maps, const struct perf_event_header *record)
{
	const struct task_record *task = (const void *)record;
	const struct kinperf_record_trailer *trailer;

	switch (record->type) {
	case PERF_RECORD_FORK:
		follow_birth(maps, task);
		break;
	case PERF_RECORD_COMM:
		trailer = kinperf_record_trailer(record);
		assign(&maps->named, trailer->tid, true);
		if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
			assign(&maps->mapped, trailer->pid, maps->has_mmap_records);
		break;
	case PERF_RECORD_EXIT:
		assign(&maps->named, task->tid, false);
		if (task->pid == task->tid)
			assign(&maps->mapped, task->pid, false);
		break;
	}
}

void user_maps_cover(struct user_maps *maps, const struct kinperf_sample *sample)
{
	if (has(&maps->mapped, sample->pid))
		return;
	/* A process that is gone stays so, but a thread that is gone may have living siblings. */
	if (!write_maps(maps, sample->pid, sample->tid, sample->time) && sample->tid != sample->pid)
		write_maps(maps, sample->pid, sample->pid, sample->time);
	assign(&maps->mapped, sample->pid, true);
}

void user_maps_expire(struct user_maps *maps)
{
	memset(&maps->mapped, 0, sizeof(maps->mapped));
}

void user_maps_report(const struct user_maps *maps)
{
	if (!maps->unreadable)
		return;
	print_warning("some samples will have no symbols, as /proc/PID/maps could not be read; %s",
		      maps->proc_is_ours ? "run as the processes' owner, or as root" :
					   "mount a /proc for this pid namespace");
}
