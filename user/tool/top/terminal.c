// SPDX-License-Identifier: GPL-2.0
#include "terminal.h"

#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/message.h"
#include "util/message_queue.h"
#include "util/stall.h"

#define HELD_MIB 1
#define HELD_BYTES ((off_t)HELD_MIB << 20)
#define ESCAPE_DELAY_MS 50

/* Static, as curses' own state is, so that exit() can restore it. */
static struct {
	SCREEN *screen;
	FILE *keys;
	FILE *display;
	FILE *held;
	bool holds_stderr;
	struct termios modes; /* as they were found */
} terminal;

static FILE *duplicate(int fd, const char *mode)
{
	const int copy = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

	if (copy < 0)
		die("cannot use the terminal: %s; check ulimit -n", strerror(errno));
	return must_have(fdopen(copy, mode));
}

/* A COMMAND would otherwise write over the screen and take the keys. */
static void hold_streams(void)
{
	const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);

	if (nothing < 0)
		die("cannot open /dev/null: %s; mount /dev", strerror(errno));
	dup2(nothing, STDIN_FILENO);
	close(nothing);
	dup2(fileno(terminal.held), STDOUT_FILENO);
	terminal.holds_stderr = isatty(STDERR_FILENO);
	if (terminal.holds_stderr)
		dup2(fileno(terminal.held), STDERR_FILENO);
}

/* A stalled terminal cannot get its screen back, but it can get its modes. */
static void restore_modes(void)
{
	tcsetattr(fileno(terminal.display), TCSANOW, &terminal.modes);
}

int top_terminal_take(void)
{
	terminal.keys = duplicate(STDIN_FILENO, "r");
	terminal.display = duplicate(STDOUT_FILENO, "w");
	terminal.held = tmpfile();
	if (!terminal.held)
		die("cannot make a file in /tmp for the command's output: %s; make /tmp writable",
		    strerror(errno));
	fcntl(fileno(terminal.held), F_SETFD, FD_CLOEXEC);
	fcntl(fileno(terminal.held), F_SETFL, O_APPEND);

	if (!tcgetattr(fileno(terminal.display), &terminal.modes))
		stall_set_cleanup(restore_modes);
	stall_begin();
	terminal.screen = newterm(NULL, terminal.display, terminal.keys);
	atexit(top_terminal_give_back);
	if (!terminal.screen || !tigetstr("cup"))
		die("cannot draw on a terminal of type '%s'; set TERM, or use kinperf stat -I 1000",
		    getenv("TERM") ?: "");
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	stall_end();
	hold_streams();
	return fileno(terminal.keys);
}

static off_t held_size(void)
{
	struct stat file;

	return fstat(fileno(terminal.held), &file) ? 0 : file.st_size;
}

void top_terminal_trim(void)
{
	const off_t excess = held_size() - HELD_BYTES;

	if (excess > 0)
		fallocate(fileno(terminal.held), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
			  excess);
}

static void print_held(void)
{
	const off_t end = held_size();
	off_t offset = end > HELD_BYTES ? end - HELD_BYTES : 0;
	char buffer[BUFSIZ];

	if (offset)
		print_note("only the last %d MiB of the output follows; redirect it to keep it all",
			   HELD_MIB);
	message_queue_flush();
	while (offset < end) {
		const ssize_t size = pread(fileno(terminal.held), buffer, sizeof(buffer), offset);

		if (size <= 0 || stall_write(fileno(terminal.display), buffer, size))
			break;
		offset += size;
	}
}

void top_terminal_give_back(void)
{
	if (!terminal.screen)
		return;
	stall_begin();
	endwin();
	delscreen(terminal.screen);
	terminal.screen = NULL;
	fflush(NULL);
	stall_end();
	dup2(fileno(terminal.display), STDOUT_FILENO);
	if (terminal.holds_stderr)
		dup2(fileno(terminal.display), STDERR_FILENO);
	print_held();
}

void top_terminal_resize(void)
{
	struct winsize size;

	if (!ioctl(fileno(terminal.display), TIOCGWINSZ, &size))
		resizeterm(size.ws_row, size.ws_col);
	clearok(curscr, true);
}
