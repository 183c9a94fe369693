// SPDX-License-Identifier: GPL-2.0
/*
 * Uses known amounts of memory, bytes and sleep. Its arguments are steps, done in order:
 *
 *	grab MIB	make this much memory resident
 *	drop -		free what the last grab took
 *	read BYTES	from /dev/zero
 *	write BYTES	to /dev/null
 *	nap MS		sleep, and print for how many nanoseconds the clock says that it did
 *	pause WORD	print it, and wait for a line on stdin or for its end
 *	note WORD	nothing, but it is in the command line
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

static void *held;
static size_t held_size;

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void grab(size_t mebibytes)
{
	held_size = mebibytes << 20;
	held = mmap(NULL, held_size, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (held == MAP_FAILED)
		err(1, "mmap");
}

static void transfer(size_t bytes, int mode)
{
	static char buffer[1 << 16];
	const int fd = open(mode == O_RDONLY ? "/dev/zero" : "/dev/null", mode);

	while (bytes) {
		const size_t size = MIN(bytes, sizeof(buffer));
		const ssize_t done = mode == O_RDONLY ? read(fd, buffer, size) :
							write(fd, buffer, size);

		if (done <= 0)
			err(1, "transfer");
		bytes -= done;
	}
	close(fd);
}

static void nap(long milliseconds)
{
	const long long start = now();

	usleep(milliseconds * 1000);
	dprintf(STDOUT_FILENO, "%lld\n", now() - start);
}

static void pause_for_line(const char *word)
{
	char byte;

	dprintf(STDOUT_FILENO, "%s\n", word);
	while (read(STDIN_FILENO, &byte, 1) == 1 && byte != '\n')
		continue;
}

static void do_step(const char *step, const char *word)
{
	const long number = strtol(word, NULL, 10);

	if (!strcmp(step, "grab"))
		grab(number);
	else if (!strcmp(step, "drop"))
		munmap(held, held_size);
	else if (!strcmp(step, "read"))
		transfer(number, O_RDONLY);
	else if (!strcmp(step, "write"))
		transfer(number, O_WRONLY);
	else if (!strcmp(step, "nap"))
		nap(number);
	else if (!strcmp(step, "pause"))
		pause_for_line(word);
	else if (strcmp(step, "note") != 0)
		errx(2, "unknown step %s", step);
}

int main(int argc, char **argv)
{
	for (int i = 1; i + 1 < argc; i += 2)
		do_step(argv[i], argv[i + 1]);
	return 0;
}
