// SPDX-License-Identifier: GPL-2.0
/*
 * Reading a task's cmdline takes the lock on its address space and may have to fetch a page, so it
 * can block for good. A thread does the reading, and is left behind if it takes too long.
 */
#include "proc_arguments.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "alloc.h"
#include "clock.h"
#include "message.h"
#include "thread.h"

/* Waits are counted in steps, so that a pause of the whole machine uses up only one. */
#define STEP_NS (100 * NSEC_PER_MSEC)
#define PATIENCE_STEPS 10
/* While this many are stuck, nothing is read. */
#define NR_READERS 4

struct reader {
	sem_t asked;
	sem_t answered;
	bool is_late; /* its answer is still due, and nobody wants it */
	bool own_only;
	struct kinperf_member member;
	size_t size;
	/* Enough to tell a line that goes on from one that ends in padding. */
	char bytes[KINPERF_MAX_ARGUMENTS_SIZE + 2];
};

static struct reader *readers[NR_READERS];

static size_t read_cmdline(int directory, struct reader *reader)
{
	const int fd = openat(directory, "cmdline", O_RDONLY | O_CLOEXEC);
	struct stat status;
	ssize_t size = 0;

	if (fd < 0)
		return 0;
	/* Root owns the files of a task that is not dumpable. */
	if (!reader->own_only || (!fstat(fd, &status) && status.st_uid == geteuid()))
		size = read(fd, reader->bytes, sizeof(reader->bytes));
	close(fd);
	return size < 0 ? 0 : size;
}

/* A later user of the id is younger. /proc rounds ages up, and adds time spent suspended. */
static bool is_as_old(const struct kinperf_member *member, uint64_t start_ticks)
{
	const uint64_t age = now_ns() - member->start_time;
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	return start_ticks * (NSEC_PER_SEC / sysconf(_SC_CLK_TCK)) + age <=
	       now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

static bool is_member(int directory, const struct kinperf_member *member)
{
	struct proc_stat facts;

	return proc_read_stat(directory, "stat", &facts) && !strcmp(facts.name, member->name) &&
	       is_as_old(member, facts.start_ticks);
}

/* Whether @word is how the task was started. One that takes a title may take it as its name too. */
static bool names_program(int directory, const char *word, const char *task_name)
{
	const char *name = basename(word);
	char program[PATH_MAX] = "";

	if (strchr(word, ' ') || strncmp(name, task_name, KINPERF_NAME_SIZE - 1) != 0)
		return false;
	return name != word || readlinkat(directory, "exe", program, sizeof(program) - 1) < 0 ||
	       !strncmp(basename(program), name, strlen(name));
}

/*
 * A title is one string that is written over the arguments, and what is left of them is filled with
 * NULs or spaces. After anything else, NULs are empty arguments.
 */
static size_t size_without_padding(int directory, const struct reader *reader, size_t size)
{
	const char *bytes = reader->bytes;
	size_t end = size;

	while (end && !bytes[end - 1])
		end--;
	if (memchr(bytes, '\0', end) ||
	    (end && end < size && names_program(directory, bytes, reader->member.name)))
		return size;
	while (end && bytes[end - 1] == ' ')
		end--;
	return end;
}

static size_t read_arguments(struct reader *reader)
{
	char path[32];
	size_t size;
	int directory;

	snprintf(path, sizeof(path), "/proc/%" PRIu32, reader->member.tid);
	directory = open(path, O_PATH | O_CLOEXEC);
	if (directory < 0)
		return 0;
	size = read_cmdline(directory, reader);
	if (size && !is_member(directory, &reader->member))
		size = 0;
	size = size_without_padding(directory, reader, size);
	close(directory);
	return size;
}

static void *serve(void *argument)
{
	struct reader *reader = argument;

	for (;;) {
		if (sem_wait(&reader->asked))
			continue;
		reader->size = read_arguments(reader);
		sem_post(&reader->answered);
	}
	return NULL;
}

static struct reader *start_reader(void)
{
	struct reader *reader = xcalloc(1, sizeof(*reader));
	pthread_t thread;

	sem_init(&reader->asked, 0, 0);
	sem_init(&reader->answered, 0, 0);
	if (!thread_try_start(&thread, serve, reader))
		return reader;
	free(reader);
	return NULL;
}

static struct reader *idle_reader(void)
{
	for (size_t i = 0; i < NR_READERS; i++) {
		if (!readers[i])
			readers[i] = start_reader();
		if (!readers[i] || !readers[i]->is_late || !sem_trywait(&readers[i]->answered))
			return readers[i];
	}
	return NULL;
}

static bool answers_in_time(struct reader *reader)
{
	for (unsigned int step = 0; step < PATIENCE_STEPS; step++) {
		struct timespec end;

		/* The wait goes by our time namespace's clock, which now_ns() does not. */
		clock_gettime(CLOCK_MONOTONIC, &end);
		end = timespec_of(end.tv_sec * NSEC_PER_SEC + end.tv_nsec + STEP_NS);
		if (!TEMP_FAILURE_RETRY(sem_clockwait(&reader->answered, CLOCK_MONOTONIC, &end)))
			return true;
	}
	return false;
}

static bool ask(struct reader *reader)
{
	sem_post(&reader->asked);
	reader->is_late = !answers_in_time(reader);
	if (reader->is_late)
		print_note("/proc is slow to give the command line of %" PRIu32
			   ", so it is shown by its name",
			   reader->member.pid);
	return !reader->is_late;
}

static struct command_line *line_of(const struct reader *reader)
{
	if (reader->size > KINPERF_MAX_ARGUMENTS_SIZE)
		return command_line_new(reader->bytes, KINPERF_MAX_ARGUMENTS_SIZE, true);
	return command_line_new(reader->bytes, reader->size, false);
}

struct command_line *command_line_from_proc(const struct kinperf_member *member, bool own_only)
{
	struct reader *reader = member->tid && proc_is_ours() ? idle_reader() : NULL;

	if (!reader)
		return NULL;
	reader->member = *member;
	reader->own_only = own_only;
	return ask(reader) ? line_of(reader) : NULL;
}
