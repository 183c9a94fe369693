/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A file of a head, a growing run of entries and a fixed tail, as perf.data and a timeline are.
 * It is whole after every flush, also one that fills the disk.
 */
#ifndef KINPERF_TOOL_UTIL_RESULT_FILE_H
#define KINPERF_TOOL_UTIL_RESULT_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define RESULT_FILE_MAX_ENTRY (256 * 1024)

struct result_format {
	mode_t mode;
	const void *head;
	size_t head_size;
	const void *tail;
	size_t tail_size;
	/* How many of the first @size bytes at @entries are whole entries. */
	size_t (*whole_bytes)(const char *entries, size_t size);
};

struct result_file;

/*
 * Dies if @path cannot be written. Until result_file_publish(), a file that is there already is
 * left alone, and exiting removes the new one. One at a time.
 */
struct result_file *result_file_open(const char *path, const struct result_format *format);
/* Put it at its path, and keep what was there as PATH.old. */
void result_file_publish(struct result_file *file);

/* Room for the next entry, for the caller to fill. Valid until the next call. */
void *result_file_append(struct result_file *file, size_t size);
/* False once anything could not be written; what is appended from then on is dropped. */
bool result_file_flush(struct result_file *file);
/* Change bytes of the head. */
void result_file_patch(struct result_file *file, uint64_t offset, const void *bytes, size_t size);
/* Where it is: its path, unless publishing failed. */
const char *result_file_path(const struct result_file *file);
/* The offset of the tail, as of the last flush. */
uint64_t result_file_end(const struct result_file *file);
/* Whether the tail is there. Only a disk that cannot even overwrite makes this false. */
bool result_file_has_tail(const struct result_file *file);

/* Flush and free. If anything was lost, say so on stderr and return false. */
bool result_file_close(struct result_file *file);

#endif
