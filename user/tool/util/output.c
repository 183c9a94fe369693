// SPDX-License-Identifier: GPL-2.0
#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "alloc.h"
#include "message.h"

void output_open_path(struct output *output, const char *path, bool append)
{
	FILE *file = fopen(path, append ? "ae" : "we");

	if (!file)
		die("cannot write to '%s': %m; name a file in a directory that you may write to",
		    path);
	*output = (struct output){ .file = file, .name = xasprintf("'%s'", path) };
}

void output_open_fd(struct output *output, int fd, const char *name)
{
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	FILE *file = copy < 0 ? NULL : fdopen(copy, "w");

	if (!file)
		die("cannot write to %s: %m; open it for writing first, as with %d>FILE", name, fd);
	*output = (struct output){ .file = file, .name = xstrdup(name) };
}

static void report_loss(struct output *output, int error)
{
	bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;

	if (!output->failed)
		print_error("cannot write to %s: %s; the results there are incomplete, so %s",
			    output->name, strerror(error),
			    full ? "make room or write elsewhere" : "write them elsewhere");
	output->failed = true;
}

bool output_flush(struct output *output)
{
	/* After a write that failed inside fprintf(), errno is still that write's. */
	if (fflush(output->file) || ferror(output->file))
		report_loss(output, errno);
	return !output->failed;
}

bool output_close(struct output *output)
{
	output_flush(output);
	if (fclose(output->file))
		report_loss(output, errno);
	free(output->name);
	output->file = NULL;
	output->name = NULL;
	return !output->failed;
}
