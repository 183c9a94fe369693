// SPDX-License-Identifier: GPL-2.0
/* The one setting that kinperf takes from the files of perf-config(1): buildid.dir. */
#include "perf_config.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Without quotes, backslashes, a comment, or the space around it. */
static char *value_of(char *text)
{
	bool quoted = false;
	char *to = text;

	for (const char *from = text; *from && (quoted || !strchr("#;", *from)); from++) {
		if (*from == '"')
			quoted = !quoted;
		else if (*from == '\\' && from[1])
			*to++ = *++from;
		else
			*to++ = *from;
	}
	*to = '\0';
	return text_trimmed(text);
}

static void read_directory(const char *path, char **directory)
{
	FILE *file = fopen(path, "re");
	char section[16] = "", key[16];
	size_t capacity = 0;
	char *line = NULL;

	if (!file)
		return;
	while (getline(&line, &capacity, file) > 0) {
		int key_at = 0, value_at = 0;

		/* Some editors begin a file with a byte order mark, which perf passes over. */
		if (!strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
			memset(line, ' ', strlen(BYTE_ORDER_MARK));
		if (sscanf(line, " [%15[^]]]%n", section, &key_at) != 1)
			key_at = 0;
		if (sscanf(line + key_at, " %15[A-Za-z] =%n", key, &value_at) == 1 && value_at &&
		    !strcasecmp(section, "buildid") && !strcasecmp(key, "dir")) {
			free(*directory);
			*directory = value_of(line + key_at + value_at);
		}
	}
	free(line);
	fclose(file);
}

static bool is_switched_on(const char *variable)
{
	static const char *const words[] = { "", "0", "no", "off", "false", NULL };
	const char *value = getenv(variable) ?: "";

	for (const char *const *word = words; *word; word++)
		if (!strcasecmp(value, *word))
			return false;
	return true;
}

static char *configured_directory(const char *home)
{
	const char *only_file = getenv("PERF_CONFIG");
	char *directory = NULL, *path;
	struct stat status;

	if (only_file) {
		read_directory(only_file, &directory);
		return directory;
	}
	if (!is_switched_on("PERF_CONFIG_NOSYSTEM"))
		read_directory("/etc/perfconfig", &directory);
	if (!home || is_switched_on("PERF_CONFIG_NOGLOBAL"))
		return directory;
	path = xasprintf("%s/.perfconfig", home);
	/* Under sudo, another user's file must not say where root writes. */
	if (!stat(path, &status) && (status.st_uid == 0 || status.st_uid == geteuid()))
		read_directory(path, &directory);
	free(path);
	return directory;
}

char *perf_config_cache_directory(void)
{
	const char *home = getenv("HOME"), *inherited = getenv("PERF_BUILDID_DIR");
	char *directory = configured_directory(home);

	if (directory && *directory)
		return directory;
	free(directory);
	return inherited && *inherited ? xstrdup(inherited) : xasprintf("%s/.debug", home ?: ".");
}
