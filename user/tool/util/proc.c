// SPDX-License-Identifier: GPL-2.0
#include "proc.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "alloc.h"

/* The fields of /proc/PID/stat, numbered as in proc(5). */
enum stat_field {
	FIELD_STATE = 3,
	FIELD_PARENT = 4,
	FIELD_FLAGS = 9,
	FIELD_START_TIME = 22,
};

/* The kernel's PF_KTHREAD. */
#define FLAG_KERNEL_THREAD 0x00200000

bool proc_is_ours(void)
{
	char self[16] = "";

	return readlink("/proc/self", self, sizeof(self) - 1) > 0 &&
	       strtol(self, NULL, 10) == getpid();
}

static bool parse_stat(const char *text, struct proc_stat *facts)
{
	/* The name stands in parentheses, and may have some of its own. */
	const char *name = strchr(text, '('), *name_end = strrchr(text, ')'), *next = name_end;
	unsigned long long fields[FIELD_START_TIME + 1];

	if (!name || !name_end)
		return false;
	for (int field = FIELD_STATE; field <= FIELD_START_TIME; field++) {
		next = strchr(next + 1, ' ');
		if (!next)
			return false;
		fields[field] = strtoull(next, NULL, 10);
	}
	snprintf(facts->name, sizeof(facts->name), "%.*s", (int)(name_end - name - 1), name + 1);
	facts->parent = (pid_t)fields[FIELD_PARENT];
	facts->is_kernel_thread = fields[FIELD_FLAGS] & FLAG_KERNEL_THREAD;
	facts->start_ticks = fields[FIELD_START_TIME];
	return true;
}

bool proc_read_stat(int directory, const char *path, struct proc_stat *facts)
{
	const int fd = openat(directory, path, O_RDONLY | O_CLOEXEC);
	char text[1024];
	ssize_t length;

	if (fd < 0)
		return false;
	length = read(fd, text, sizeof(text) - 1);
	close(fd);
	if (length < 0)
		return false;
	text[length] = '\0';
	return parse_stat(text, facts);
}

bool proc_read_stat_of(pid_t pid, struct proc_stat *facts)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	return proc_read_stat(AT_FDCWD, path, facts);
}

char *process_name_from_proc(uint32_t pid)
{
	struct proc_stat facts;

	return proc_is_ours() && proc_read_stat_of((pid_t)pid, &facts) ? xstrdup(facts.name) : NULL;
}
