// SPDX-License-Identifier: GPL-2.0
#include "root.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The start of a file, as a string. It does not wait for a FIFO. */
static bool read_start(const char *path, char *text, size_t size, struct stat *file)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	ssize_t length;

	if (fd < 0)
		return false;
	length = fstat(fd, file) ? -1 : read(fd, text, size - 1);
	close(fd);
	if (length < 0)
		return false;
	text[length] = '\0';
	return true;
}

/* The pid on the first line that is not blank; 0 if there is none yet, and -1 for anything else. */
static pid_t parse_pidfile(const char *text)
{
	char *end;
	long pid;

	text += strspn(text, " \t\r\n");
	if (!*text)
		return 0;
	pid = strtol(text, &end, 10);
	end += strspn(end, " \t");
	return isdigit((unsigned char)*text) && pid > 0 && pid <= INT_MAX && strchr("\r\n", *end) ?
		       (pid_t)pid :
		       -1;
}

void root_follow_pidfile(struct root *root, const char *path, struct finding *finding)
{
	struct stat file;
	char text[256];

	if (!read_start(path, text, sizeof(text), &file)) {
		if (errno == ENOENT)
			finding_explain(finding, "there is no file %s; check the path", path);
		else
			finding_add_error(finding,
					  "cannot read %s: %s; give the path of a readable pidfile",
					  path, strerror(errno));
		return;
	}

	const pid_t pid = parse_pidfile(text);

	if (pid < 0)
		finding_add_error(finding,
				  "%s does not begin with a pid; its first line must be a number",
				  path);
	else if (!pid)
		finding_explain(finding, "%s is empty", path);
	else
		finding_explain(finding, "process %d, which %s names, is not running", pid, path);
	if (pid <= 0 || (pid == root->process.pid &&
			 !memcmp(&file.st_mtim, &root->written, sizeof(root->written))))
		return;
	*root = (struct root){ .process.pid = pid, .written = file.st_mtim };
	errno = 0;
	if (process_read(&root->process) || !process_is_unreadable(errno))
		return;
	finding_add_error(finding, "cannot look at process %d: %s; check 'ulimit -n'", pid,
			  strerror(errno));
	*root = (struct root){};
}

void root_attach(struct root *root, struct kinperf_family *family, struct finding *finding)
{
	if (root->is_settled || !root->process.pid)
		return;

	const enum attach_outcome outcome =
		process_attach(&root->process, KINPERF_SCOPE_TREE, family, finding);

	root->is_settled = outcome == ATTACH_DONE || outcome == ATTACH_GONE;
}
