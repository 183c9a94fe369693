// SPDX-License-Identifier: GPL-2.0
/* Lines that cannot be written at once go to a thread, which lives until it has written them all. */
#include "message_queue.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

#include "message.h"
#include "stall.h"
#include "thread.h"

#define MAX_QUEUED_BYTES (256 << 10)

struct queued_line {
	STAILQ_ENTRY(queued_line) link;
	char text[];
};

static STAILQ_HEAD(, queued_line) lines = STAILQ_HEAD_INITIALIZER(lines);
static size_t queued_bytes;
static uint64_t nr_dropped; /* after the last that is queued */
static bool has_writer;
/* Covers all of those, and is never held during a write. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t progress = PTHREAD_COND_INITIALIZER;

/* Not fatal without memory, since exiting takes the lock. */
static void append(const char *text)
{
	const size_t size = strlen(text) + 1;
	const bool fits = !nr_dropped && queued_bytes < MAX_QUEUED_BYTES;
	struct queued_line *line = fits ? malloc(sizeof(*line) + size) : NULL;

	if (!line) {
		nr_dropped++;
		return;
	}
	memcpy(line->text, text, size);
	STAILQ_INSERT_TAIL(&lines, line, link);
	queued_bytes += size;
}

static struct queued_line *take_line(void)
{
	if (STAILQ_EMPTY(&lines) && nr_dropped) {
		char text[128];

		snprintf(text, sizeof(text),
			 "kinperf: warning: left out %" PRIu64
			 " message%s while nothing read standard error\n",
			 nr_dropped, plural(nr_dropped));
		nr_dropped = 0;
		append(text);
	}

	struct queued_line *line = STAILQ_FIRST(&lines);

	if (line) {
		STAILQ_REMOVE_HEAD(&lines, link);
		queued_bytes -= strlen(line->text) + 1;
	}
	return line;
}

/* With the lock held, by whoever has set has_writer. */
static void write_lines(int (*write_fn)(int fd, const char *bytes, size_t size))
{
	struct queued_line *line;

	while ((line = take_line())) {
		pthread_mutex_unlock(&lock);
		write_fn(STDERR_FILENO, line->text, strlen(line->text));
		free(line);
		pthread_mutex_lock(&lock);
		pthread_cond_broadcast(&progress);
	}
	has_writer = false;
	pthread_cond_broadcast(&progress);
}

static void *write_in_background(void *unused)
{
	pthread_mutex_lock(&lock);
	write_lines(write_all);
	pthread_mutex_unlock(&lock);
	return NULL;
}

void message_queue_put(const char *line)
{
	pthread_t thread;

	pthread_mutex_lock(&lock);
	append(line);
	if (!has_writer) {
		has_writer = true;
		/* Another writer may fill stderr after the look, so only the main thread risks it. */
		if (gettid() == getpid() && fd_takes_output(STDERR_FILENO))
			write_lines(stall_write);
		else if (thread_try_start(&thread, write_in_background, NULL))
			has_writer = false; /* until the next line or flush */
		else
			pthread_detach(thread);
	}
	pthread_mutex_unlock(&lock);
}

void message_queue_flush(void)
{
	pthread_mutex_lock(&lock);
	while (has_writer) {
		stall_begin();
		pthread_cond_wait(&progress, &lock);
		stall_end();
	}
	has_writer = true;
	write_lines(stall_write);
	pthread_mutex_unlock(&lock);
}
