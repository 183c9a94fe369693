// SPDX-License-Identifier: GPL-2.0
#include "control.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/array.h"
#include "util/message.h"
#include "util/options.h"
#include "util/output.h"
#include "util/text.h"

struct control {
	int command_fd;
	int ack_fd;
	char line[64];
	size_t length;
};

static const char *const command_names[] = {
	[CONTROL_ENABLE] = "enable",
	[CONTROL_DISABLE] = "disable",
	[CONTROL_STOP] = "stop",
	[CONTROL_PING] = "ping",
};

/* Opened both ways, so that it neither waits for the other end nor hangs up when that closes. */
static int open_fifo(const char *path)
{
	struct stat status;
	int fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0)
		die("--control cannot open '%s': %m; create it with mkfifo", path);
	if (fstat(fd, &status) || !S_ISFIFO(status.st_mode))
		die("--control needs a FIFO, and '%s' is none; create one with mkfifo", path);
	return fd;
}

static int borrow_fd(const char *number, int wrong_mode)
{
	const struct given_option option = { .flag = "--control fd:", .value = number };
	const int given = (int)option_number(&option, 0, INT_MAX);
	const int fd = fd_was_given(given, wrong_mode) ? fcntl(given, F_DUPFD_CLOEXEC, 0) : -1;

	if (fd < 0)
		die("--control needs fd %s open for %s; open it first, as with %s<>FIFO", number,
		    wrong_mode == O_RDONLY ? "writing" : "reading", number);
	return fd;
}

static bool is_same_fifo(int left_fd, int right_fd)
{
	struct stat left, right;

	return !fstat(left_fd, &left) && !fstat(right_fd, &right) && S_ISFIFO(left.st_mode) &&
	       left.st_dev == right.st_dev && left.st_ino == right.st_ino;
}

struct control *control_open(const char *spec)
{
	const bool by_path = !strncasecmp(spec, "fifo:", strlen("fifo:"));

	if (!by_path && strncasecmp(spec, "fd:", strlen("fd:")) != 0)
		die("--control cannot take '%s'; give fifo:CTL[,ACK] or fd:CTL[,ACK]", spec);

	struct control *control = xcalloc(1, sizeof(*control));
	char *ack = xstrdup(strchr(spec, ':') + 1);
	char *commands = strsep(&ack, ",");

	control->command_fd = by_path ? open_fifo(commands) : borrow_fd(commands, O_WRONLY);
	control->ack_fd = -1;
	if (ack && *ack)
		control->ack_fd = by_path ? open_fifo(ack) : borrow_fd(ack, O_RDONLY);
	if (is_same_fifo(control->command_fd, control->ack_fd))
		die("--control would read its own answers; give one FIFO for CTL and another for ACK");
	free(commands);
	return control;
}

void control_close(struct control *control)
{
	if (!control)
		return;
	if (control->command_fd >= 0)
		close(control->command_fd);
	if (control->ack_fd >= 0)
		close(control->ack_fd);
	free(control);
}

int control_fd(const struct control *control)
{
	return control->command_fd;
}

/* A borrowed fd shares O_NONBLOCK with its owner, so it is polled instead. */
static bool is_ready(int fd, short events)
{
	return fd >= 0 && poll(&(struct pollfd){ .fd = fd, .events = events }, 1, 0) > 0;
}

/* An unfinished line is kept unless it is a command already: perf needs no newline either. */
static enum control_command take_line(struct control *control, bool finished)
{
	enum control_command command = CONTROL_NONE;

	control->line[control->length] = '\0';

	char *word = text_trimmed(control->line);

	for (size_t i = CONTROL_ENABLE; i < ARRAY_SIZE(command_names); i++)
		if (!strcasecmp(word, command_names[i]))
			command = i;
	if (!command && finished && *word) {
		print_warning("--control ignored '%s'; send enable, disable, stop or ping", word);
		/* Its sender may be waiting for an answer. */
		command = CONTROL_PING;
	}
	if (command || finished)
		control->length = 0;
	free(word);
	return command;
}

enum control_command control_next(struct control *control)
{
	char byte;

	for (size_t i = 0; i < PIPE_BUF && is_ready(control->command_fd, POLLIN); i++) {
		if (read(control->command_fd, &byte, 1) <= 0) {
			close(control->command_fd);
			control->command_fd = -1;
			break;
		}
		if (byte == '\n' || byte == '\0')
			return take_line(control, true);
		if (control->length < sizeof(control->line) - 1)
			control->line[control->length++] = byte;
	}
	return take_line(control, control->command_fd < 0);
}

void control_ack(struct control *control)
{
	/* perf sends the NUL too, and its clients read five bytes. */
	static const char ack[] = "ack\n";

	if (control->ack_fd < 0)
		return;
	if (is_ready(control->ack_fd, POLLOUT) && write(control->ack_fd, ack, sizeof(ack)) > 0)
		return;
	print_warning("nothing reads --control's answers, so no more are sent; leave out ACK");
	close(control->ack_fd);
	control->ack_fd = -1;
}
