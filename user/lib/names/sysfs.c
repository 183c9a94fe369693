// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reading the directories and one-line files of sysfs and tracefs. */
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "names.h"

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

/* Not alphasort(): the order of events must not depend on the locale. */
static int by_name(const struct dirent **left, const struct dirent **right)
{
	return strcmp((*left)->d_name, (*right)->d_name);
}

int lkp_walk_directory(lkp_entry_fn *visit, void *context, const char *format, ...)
{
	struct dirent **entries;
	char path[PATH_MAX];
	va_list arguments;
	int count, result = 0;

	va_start(arguments, format);
	vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	count = scandir(path, &entries, is_visible, by_name);
	if (count < 0)
		return errno == ENOENT || errno == ENOTDIR || errno == EACCES ? 0 : -errno;
	for (int i = 0; i < count; i++) {
		if (!result)
			result = visit(entries[i], context);
		free(entries[i]);
	}
	free(entries);
	return result;
}

int lkp_read_line(char line[LKP_NAME_SIZE], const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;
	ssize_t length;
	int fd;

	va_start(arguments, format);
	vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	length = read(fd, line, LKP_NAME_SIZE - 1);
	if (length < 0)
		length = -errno;
	close(fd);
	if (length < 0)
		return length;
	line[length] = '\0';
	*strchrnul(line, '\n') = '\0';
	return 0;
}
