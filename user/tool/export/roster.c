// SPDX-License-Identifier: GPL-2.0
#include "roster.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

#define BIRTHS_KEY "processes "

/* The tasks that have been created since the boot, or 0. */
static uint64_t count_births(void)
{
	FILE *file = fopen("/proc/stat", "re");
	uint64_t births = 0;
	char *line = NULL;
	size_t size;

	while (file && !births && getline(&line, &size, file) > 0)
		if (!strncmp(line, BIRTHS_KEY, strlen(BIRTHS_KEY)))
			births = strtoull(line + strlen(BIRTHS_KEY), NULL, 10);
	if (file)
		fclose(file);
	free(line);
	return births;
}

static int compare_to_entry(const void *pid, const void *entry)
{
	return *(const pid_t *)pid - ((const struct roster_entry *)entry)->process.pid;
}

struct roster_entry *roster_find(const struct roster *roster, pid_t pid)
{
	if (!roster->count)
		return NULL;
	return bsearch(&pid, roster->entries, roster->count, sizeof(*roster->entries),
		       compare_to_entry);
}

bool roster_update(struct roster *roster)
{
	struct roster listed = { .births = count_births() };
	size_t room = 0;

	if (listed.births && listed.births == roster->births)
		return true;

	DIR *directory = opendir("/proc");

	if (!directory)
		return false;
	/* The kernel lists processes by rising pid. */
	for (const struct dirent *file; (file = readdir(directory));) {
		const pid_t pid = (pid_t)strtol(file->d_name, NULL, 10);
		const struct roster_entry fresh = { .process.pid = pid, .inode = file->d_ino };
		const struct roster_entry *known = roster_find(roster, pid);

		if (!pid)
			continue;
		if (listed.count == room) {
			room = 2 * room ?: roster->count + 1;
			listed.entries = xreallocarray(listed.entries, room, sizeof(fresh));
		}
		listed.entries[listed.count++] = known && known->inode == fresh.inode ? *known :
											fresh;
	}
	closedir(directory);
	roster_free(roster);
	*roster = listed;
	return true;
}

void roster_free(struct roster *roster)
{
	free(roster->entries);
}
