// SPDX-License-Identifier: GPL-2.0
/*
 * Each flush writes the new entries over the old tail, and a new tail behind them. So the file
 * always owns the room for a tail, and a short write is repaired without needing more.
 */
#include "result_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "alloc.h"
#include "clock.h"
#include "message.h"

struct result_file {
	char *path;
	int fd;
	int error; /* the first errno, or 0 */
	bool regular;
	bool has_tail;
	uint64_t end;
	size_t (*whole_bytes)(const char *entries, size_t size);
	char *tail;
	size_t tail_size;
	size_t buffered;
	/* RESULT_FILE_MAX_ENTRY bytes, and room for the tail */
	char buffer[] __attribute__((aligned(8)));
};

/* A file that this run made, and that holds nothing of value yet. */
static char *draft_path;

static void remove_draft(void)
{
	if (draft_path)
		unlink(draft_path);
}

/* Returns how many bytes were written. */
static size_t write_at(struct result_file *file, uint64_t offset, const char *bytes, size_t size)
{
	size_t done = 0;

	while (done < size) {
		const ssize_t count = pwrite(file->fd, bytes + done, size - done, offset + done);

		if (count > 0) {
			done += count;
		} else if (count == 0 || errno != EINTR) {
			if (!file->error)
				file->error = count ? errno : ENOSPC;
			break;
		}
	}
	return done;
}

static const char *advice_for(int error)
{
	if (error == ENOSPC || error == EDQUOT)
		return "free some space, or name another file with -o";
	if (error == EFBIG)
		return "raise 'ulimit -f', or record less";
	return "name another file with -o";
}

static int open_draft(char *path, mode_t mode)
{
	const int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);

	if (fd >= 0) {
		draft_path = path;
		atexit(remove_draft);
	}
	return fd;
}

static int open_for(const char *path, mode_t mode)
{
	struct stat status;

	if (lstat(path, &status))
		return open_draft(xstrdup(path), mode);
	if (!stat(path, &status) && S_ISREG(status.st_mode) && status.st_size)
		return open_draft(xasprintf("%s.%llx", path, (unsigned long long)now_ns()), mode);
	/* For reading too, or opening a FIFO would block. */
	return open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOCTTY, mode);
}

struct result_file *result_file_open(const char *path, const struct result_format *format)
{
	struct result_file *file =
		xcalloc(1, sizeof(*file) + RESULT_FILE_MAX_ENTRY + format->tail_size);
	struct stat status;

	if (!strcmp(path, "-"))
		die("the output cannot go to a pipe; name a file with -o");
	file->fd = open_for(path, format->mode);
	if (file->fd < 0 || fstat(file->fd, &status))
		die("cannot write '%s': %s; %s", path, strerror(errno), advice_for(errno));
	if (lseek(file->fd, 0, SEEK_SET) < 0)
		die("'%s' is a pipe or a terminal; name a file with -o", path);

	file->path = xstrdup(path);
	file->regular = S_ISREG(status.st_mode);
	file->whole_bytes = format->whole_bytes;
	file->tail = memcpy(xcalloc(1, format->tail_size), format->tail, format->tail_size);
	file->tail_size = format->tail_size;
	file->has_tail = true;
	file->end = format->head_size;
	write_at(file, 0, format->head, format->head_size);
	write_at(file, file->end, file->tail, file->tail_size);
	if (file->error)
		die("cannot write '%s': %s; %s", path, strerror(file->error),
		    advice_for(file->error));
	return file;
}

static void replace_keeping_old(struct result_file *file)
{
	char *old_path = xasprintf("%s.old", file->path);

	if ((rename(file->path, old_path) && errno != ENOENT) || rename(draft_path, file->path)) {
		print_warning("cannot keep '%s' as '%s': %s; writing to '%s' instead", file->path,
			      old_path, strerror(errno), draft_path);
		free(file->path);
		file->path = xstrdup(draft_path);
	}
	free(old_path);
}

void result_file_publish(struct result_file *file)
{
	if (draft_path && strcmp(draft_path, file->path) != 0)
		replace_keeping_old(file);
	free(draft_path);
	draft_path = NULL;
}

/* Keep the entries that leave room for a tail within the @written bytes. */
static void repair(struct result_file *file, size_t written)
{
	if (written > file->tail_size)
		file->end += file->whole_bytes(file->buffer, written - file->tail_size);
	file->has_tail = write_at(file, file->end, file->tail, file->tail_size) == file->tail_size;
	if (file->regular && ftruncate(file->fd, file->end + file->tail_size))
		file->has_tail = false;
}

bool result_file_flush(struct result_file *file)
{
	if (file->buffered && !file->error) {
		const size_t size = file->buffered + file->tail_size;
		size_t written;

		memcpy(file->buffer + file->buffered, file->tail, file->tail_size);
		written = write_at(file, file->end, file->buffer, size);
		if (written == size)
			file->end += file->buffered;
		else
			repair(file, written);
	}
	file->buffered = 0;
	return !file->error;
}

void *result_file_append(struct result_file *file, size_t size)
{
	if (file->buffered + size > RESULT_FILE_MAX_ENTRY) {
		if (size > RESULT_FILE_MAX_ENTRY)
			die("an entry of %zu bytes is too long for '%s'; use shorter event names",
			    size, file->path);
		result_file_flush(file);
	}
	file->buffered += size;
	return file->buffer + file->buffered - size;
}

void result_file_patch(struct result_file *file, uint64_t offset, const void *bytes, size_t size)
{
	write_at(file, offset, bytes, size);
}

const char *result_file_path(const struct result_file *file)
{
	return file->path;
}

uint64_t result_file_end(const struct result_file *file)
{
	return file->end;
}

bool result_file_has_tail(const struct result_file *file)
{
	return file->has_tail;
}

bool result_file_close(struct result_file *file)
{
	bool whole = result_file_flush(file);

	if (close(file->fd) && whole) {
		print_error("cannot write '%s': %s; %s", file->path, strerror(errno),
			    advice_for(errno));
		whole = false;
	} else if (!whole) {
		print_error("cannot write '%s': %s, so it ends early, after %llu bytes; %s",
			    file->path, strerror(file->error), (unsigned long long)file->end,
			    advice_for(file->error));
	}
	free(file->tail);
	free(file->path);
	free(file);
	return whole;
}
