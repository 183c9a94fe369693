// SPDX-License-Identifier: GPL-2.0
#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "alloc.h"
#include "message.h"
#include "message_queue.h"
#include "stall.h"

static ssize_t write_out(void *cookie, const char *bytes, size_t size)
{
	struct output *output = cookie;

	/* What was said earlier comes first. */
	if (output->fd == STDERR_FILENO)
		message_queue_flush();
	if (!output->error)
		output->error = stall_write(output->fd, bytes, size);
	return (ssize_t)size;
}

static void open_stream(struct output *output, int fd, char *name)
{
	*output = (struct output){ .fd = fd, .name = name };
	output->file =
		must_have(fopencookie(output, "w", (cookie_io_functions_t){ .write = write_out }));
}

void output_open_path(struct output *output, const char *path, bool append)
{
	const int fd =
		open(path, O_WRONLY | O_CREAT | O_CLOEXEC | (append ? O_APPEND : O_TRUNC), 0666);

	if (fd < 0)
		die("cannot write to '%s': %m; name a file in a directory that you may write to",
		    path);
	open_stream(output, fd, xasprintf("'%s'", path));
	output->owns_fd = true;
}

void output_open_fd(struct output *output, int fd, const char *name)
{
	if (!fd_was_given(fd, O_RDONLY))
		die("cannot write to %s: fd %d is not open for writing; open it first, as with %d>FILE",
		    name, fd, fd);
	open_stream(output, fd, xstrdup(name));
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
	if (output->file)
		fflush(output->file);
	if (output->error)
		report_loss(output, output->error);
	return !output->failed;
}

bool output_close(struct output *output)
{
	if (!output->file)
		return true;
	output_flush(output);
	fclose(output->file);
	if (output->owns_fd && close(output->fd))
		report_loss(output, errno);
	free(output->name);
	output->file = NULL;
	output->name = NULL;
	return !output->failed;
}

bool fd_was_given(int fd, int wrong_mode)
{
	/* The tool's own fds are all closed on exec, and none that it was given can be. */
	return !fcntl(fd, F_GETFD) && (fcntl(fd, F_GETFL) & O_ACCMODE) != wrong_mode;
}
