// SPDX-License-Identifier: GPL-2.0
#include "user_maps.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "family/family.h"
#include "util/alloc.h"
#include "util/message.h"
#include "proc_maps.h"

#define NR_PIDS (4 * 1024 * 1024) /* the kernel's PID_MAX_LIMIT */

/* A bit for each id, so memory does not depend on how many tasks come and go. */
struct id_set {
	uint64_t words[NR_PIDS / 64];
};

struct user_maps {
	struct perf_data *data;
	bool has_mmap_records;
	bool has_member_records;
	bool proc_is_ours; /* it shows this pid namespace */
	uint64_t unreadable; /* times that a living process could not be read */
	uint64_t missed; /* processes that ended before they could be read */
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

struct comm_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	char name[];
};

static bool has(const struct id_set *set, uint32_t id)
{
	return set->words[id % NR_PIDS / 64] >> id % 64 & 1;
}

static void assign(struct id_set *set, uint32_t id, bool present)
{
	if (has(set, id) != present)
		set->words[id % NR_PIDS / 64] ^= UINT64_C(1) << id % 64;
}

static bool proc_shows_own_namespace(void)
{
	char link[16] = "";

	return readlink("/proc/self", link, sizeof(link) - 1) > 0 &&
	       strtol(link, NULL, 10) == getpid();
}

struct user_maps *user_maps_new(struct perf_data *data, uint32_t records)
{
	struct user_maps *maps = xcalloc(1, sizeof(*maps));

	maps->data = data;
	maps->has_mmap_records = records & KINPERF_RECORDS_MMAP;
	maps->has_member_records = records & KINPERF_RECORDS_MEMBER;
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
	const char *path = proc_maps_parse(line, &map);

	if (!path || !strcmp(path, "[vsyscall]"))
		return;
	/* perf finds the tables that it unwinds a stack by in a file's other mappings. */
	if (map.protection & PROT_EXEC ||
	    (map.inode && data->sample_parts & KINPERF_SAMPLE_USER_STACK))
		perf_data_put_user_map(data, &map, *path ? path : "//anon", time);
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

static bool read_name(struct user_maps *maps, uint32_t tid, char name[KINPERF_NAME_SIZE])
{
	FILE *file = open_in_proc(maps, tid, "comm");
	size_t length;

	if (!file)
		return false;
	length = fread(name, 1, KINPERF_NAME_SIZE, file);
	fclose(file);
	if (length)
		name[length - 1] = '\0'; /* the newline */
	return length;
}

static void write_name(struct user_maps *maps, uint32_t pid, uint32_t tid, const char *name,
		       uint64_t time)
{
	perf_data_put_name(maps->data, pid, tid, name, time);
	assign(&maps->named, tid, true);
}

static void cover_process(struct user_maps *maps, uint32_t pid, uint32_t tid, uint64_t time)
{
	if (!has(&maps->mapped, pid))
		assign(&maps->mapped, pid, write_maps(maps, pid, tid, time));
}

static int add_member(const struct kinperf_member *member, void *context)
{
	struct user_maps *maps = context;
	const uint64_t time = maps->listing_time;

	if (!member->pid)
		return 0;
	perf_data_set_parent(maps->data, member->pid, member->ppid);
	if (!has(&maps->named, member->tid))
		write_name(maps, member->pid, member->tid, member->name, time);
	cover_process(maps, member->pid, member->tid, time);
	return 0;
}

void user_maps_add_members(struct user_maps *maps, struct kinperf_family *family, uint64_t time)
{
	maps->listing_time = time;
	family_visit_members(family, add_member, maps);
}

/*
 * A task that has another name by now has probably run another program, whose mappings must not
 * name the earlier samples. Its COMM record is still to come.
 */
static void cover_if_named(struct user_maps *maps, uint32_t pid, uint32_t tid, const char *name,
			   uint64_t time)
{
	char now[KINPERF_NAME_SIZE];

	if (pid && !has(&maps->mapped, pid) && (!read_name(maps, tid, now) || !strcmp(now, name)))
		cover_process(maps, pid, tid, time);
}

/* perf gives a child what it knows of the parent, which is nothing if that exited too soon. */
static void follow_birth(struct user_maps *maps, const struct task_record *birth)
{
	char name[KINPERF_NAME_SIZE];

	perf_data_set_parent(maps->data, birth->pid, birth->parent_pid);
	assign(&maps->mapped, birth->pid, has(&maps->mapped, birth->parent_pid));
	assign(&maps->named, birth->tid, has(&maps->named, birth->parent_tid));
	/* The member record that follows has the name that it was born with. */
	if (maps->has_member_records)
		return;
	if (maps->has_mmap_records)
		cover_process(maps, birth->pid, birth->tid, birth->time);
	if (!has(&maps->named, birth->tid) && read_name(maps, birth->tid, name))
		write_name(maps, birth->pid, birth->tid, name, birth->time);
}

/* One that comes into a cgroup from outside has mappings already, of which there is no record. */
static void follow_member(struct user_maps *maps, const struct kinperf_member_record *birth)
{
	const struct kinperf_member *member = &birth->member;
	const uint64_t time = kinperf_record_time(&birth->header);

	perf_data_set_parent(maps->data, member->pid, member->ppid);
	if (!has(&maps->named, member->tid))
		write_name(maps, member->pid, member->tid, member->name, time);
	cover_if_named(maps, member->pid, member->tid, member->name, time);
}

static void follow_name(struct user_maps *maps, const struct comm_record *record)
{
	assign(&maps->named, record->tid, true);
	if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC)
		assign(&maps->mapped, record->pid, maps->has_mmap_records);
	else if (maps->has_member_records)
		cover_if_named(maps, record->pid, record->tid, record->name,
			       kinperf_record_time(&record->header));
}

static void follow_exit(struct user_maps *maps, const struct task_record *task)
{
	assign(&maps->named, task->tid, false);
	if (task->pid != task->tid)
		return;
	maps->missed += maps->has_mmap_records && task->pid && !has(&maps->mapped, task->pid);
	assign(&maps->mapped, task->pid, false);
}

/* Not inlined, so that the commonest records do not pay for its stack frame. */
static __attribute__((noinline)) void follow_other(struct user_maps *maps,
						   const struct perf_event_header *record)
{
	switch (record->type) {
	case PERF_RECORD_FORK:
		follow_birth(maps, (const void *)record);
		break;
	case KINPERF_RECORD_MEMBER_BIRTH:
		follow_member(maps, (const void *)record);
		break;
	case PERF_RECORD_COMM:
		follow_name(maps, (const void *)record);
		break;
	}
}

/* The file has its process's mappings, and the name that it takes from its creator. */
static bool is_known_thread(const struct user_maps *maps, const struct task_record *birth)
{
	return birth->pid == birth->parent_pid && has(&maps->mapped, birth->pid) &&
	       has(&maps->named, birth->parent_tid);
}

void user_maps_follow(struct user_maps *maps, const struct perf_event_header *record)
{
	const struct task_record *task = (const void *)record;

	if (record->type == PERF_RECORD_EXIT)
		follow_exit(maps, task);
	else if (record->type == PERF_RECORD_FORK && is_known_thread(maps, task))
		assign(&maps->named, task->tid, true);
	else
		follow_other(maps, record);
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
	if (maps->missed)
		print_warning("%" PRIu64
			      " process%s ended before kinperf could read /proc/PID/maps, "
			      "so any samples there have no symbols",
			      maps->missed, maps->missed == 1 ? "" : "es");
	if (!maps->unreadable)
		return;
	print_warning("some samples will have no symbols, as /proc/PID/maps could not be read; %s",
		      maps->proc_is_ours ? "run as the processes' owner, or as root" :
					   "mount a /proc for this pid namespace");
}
