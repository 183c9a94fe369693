// SPDX-License-Identifier: GPL-2.0
#include "rings.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/message.h"
#include "util/proc_arguments.h"
#include "family.h"

/* A ring must hold a few of the largest samples, which are this much beside their stacks. */
#define SAMPLE_OVERHEAD 4096
#define FEWEST_SAMPLES 4

/* A process has one size of rings. */
static bool size_was_given;
static uint32_t size_in_use;

struct lost_record {
	struct perf_event_header header;
	uint64_t id;
	uint64_t count;
};

uint32_t ring_size_of(const struct given_option *option)
{
	const uint32_t page_size = sysconf(_SC_PAGESIZE);
	const uint64_t wanted = option_size(option, page_size, KINPERF_MAX_RING_SIZE);
	uint32_t size = page_size;

	size_was_given = true;
	if (!wanted)
		die("%s: a ring cannot be empty; give pages, or a size such as 1M", option->flag);
	while (size < wanted)
		size *= 2;
	if (size != wanted)
		print_note("%s: rounded up to %" PRIu32 " KiB, a power of two of pages",
			   option->flag, size / 1024);
	return size;
}

static bool may_lock(uint64_t ring_size)
{
	const struct kinperf_info *info = module_info();

	return info->rights & KINPERF_RIGHT_LOCK_MEMORY ||
	       ring_size * info->nr_cpus <= info->lockable;
}

void rings_leave_room(struct kinperf_options *options)
{
	const uint64_t least = FEWEST_SAMPLES * ((uint64_t)options->stack_size + SAMPLE_OVERHEAD);

	while (!size_was_given && options->ring_size / 2 >= MAX(least, options->min_ring_size) &&
	       !may_lock(2 * (uint64_t)options->ring_size)) {
		options->ring_size /= 2;
		options->watermark = MIN(options->watermark, options->ring_size / 2);
	}
}

/* A family's mapping has each ring twice. */
static uint64_t ring_bytes_of(const char *pid)
{
	char *path = xasprintf("/proc/%s/maps", pid), *line = NULL;
	FILE *maps = fopen(path, "re");
	uint64_t start, end, total = 0;
	size_t capacity = 0;

	free(path);
	if (!maps)
		return 0;
	while (getline(&line, &capacity, maps) > 0)
		if (strstr(line, " anon_inode:[kinperf]\n") &&
		    sscanf(line, "%" SCNx64 "-%" SCNx64, &start, &end) == 2)
			total += end - start;
	free(line);
	fclose(maps);
	return total / 2;
}

/* Returns 0 if this /proc shows none. */
static long largest_holder(void)
{
	DIR *proc = opendir("/proc");
	const struct dirent *entry;
	uint64_t most = 0;
	long holder = 0;

	if (!proc)
		return 0;
	while ((entry = readdir(proc))) {
		const long pid = strtol(entry->d_name, NULL, 10);
		struct stat status;
		uint64_t bytes;

		if (!pid || pid == getpid() || fstatat(dirfd(proc), entry->d_name, &status, 0) ||
		    status.st_uid != geteuid())
			continue;
		bytes = ring_bytes_of(entry->d_name);
		if (bytes > most) {
			most = bytes;
			holder = pid;
		}
	}
	closedir(proc);
	return holder;
}

const char *rings_describe_holder(void)
{
	static char text[128];
	const long holder = module_info()->nr_families ? largest_holder() : 0;
	char *name;

	if (!holder)
		return "";
	name = process_name_from_proc(holder);
	snprintf(text, sizeof(text), "; your process %ld ('%s') holds the most of that memory",
		 holder, name ?: "");
	free(name);
	return text;
}

void rings_note_size(uint32_t wanted, uint32_t size)
{
	size_in_use = size;
	if (size != wanted)
		print_note(
			"shrank the rings from %u to %u KiB a CPU to %s the locked-memory limit; "
			"if records are lost, %s%s",
			wanted / 1024, size / 1024, size_was_given ? "fit" : "leave room under",
			rings_advice(), rings_describe_holder());
}

const char *rings_advice(void)
{
	if (may_lock(2 * (uint64_t)size_in_use))
		return "raise -m";
	return "raise 'ulimit -l' or the module's max_user_locked_kb";
}

uint64_t lost_count(const struct perf_event_header *record)
{
	return ((const struct lost_record *)record)->count;
}

void warn_of_lost_records(uint64_t lost)
{
	if (lost)
		print_warning("%" PRIu64 " record%s did not fit in the rings; %s", lost,
			      plural(lost), rings_advice());
}

void warn_of_failure(const struct kinperf_family *family, const struct perf_event_header *record)
{
	const struct kinperf_failure_record *failure = (const void *)record;
	const char *cause = kinperf_cause_text(failure->cause);

	if (failure->event < 0)
		print_warning("%s", cause);
	else
		print_warning("'%s' has just failed on CPU %" PRIu32 ": %s",
			      kinperf_events_name(kinperf_family_events(family), failure->event),
			      kinperf_record_trailer(record)->cpu, cause);
}
