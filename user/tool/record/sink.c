// SPDX-License-Identifier: GPL-2.0
#include "sink.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <zstd.h>

#include "util/alloc.h"
#include "util/message.h"
#include "util/output.h"
#include "util/result_file.h"
#include "util/stall.h"
#include "perf_head.h"

/* Small enough for a slow reader's progress to show. */
#define PIPE_STEP (64 << 10)

struct compressor {
	ZSTD_CCtx *stream; /* one for the whole recording, as perf's reader has */
	uint64_t total; /* bytes before compression */
	size_t size;
	char input[MAX_UNCOMPRESSED_SIZE];
	struct {
		struct perf_event_header header;
		char data[ZSTD_COMPRESSBOUND(MAX_UNCOMPRESSED_SIZE)];
	} output;
};

struct sink {
	const struct perf_origin *origin;
	struct compressor *compressor; /* or NULL */
	struct bytes head; /* a pipe's data is NULL once it has been sent */
	struct result_file *file; /* NULL for a pipe */
	int pipe;
	int pipe_error;

	_Atomic bool failed;
	_Atomic uint64_t size;
};

static size_t whole_records(const char *records, size_t size)
{
	struct perf_event_header header;
	size_t whole = 0;

	/* A compressed record has any length, so the next need not be aligned. */
	while (size - whole >= sizeof(header)) {
		memcpy(&header, records + whole, sizeof(header));
		if (header.size > size - whole)
			break;
		whole += header.size;
	}
	return whole;
}

/* Zeros keep room for the features, so that a full disk cannot cost them. */
static void open_file(struct sink *sink, const char *path)
{
	uint64_t features;
	struct bytes tail = perf_file_tail(sink->origin, &(struct perf_outcome){}, 0, &features);
	/* Private, as perf's are: it may hold kernel addresses and copies of stacks. */
	struct result_format format = { .mode = 0600, .whole_bytes = whole_records };

	sink->head = perf_file_head(sink->origin);
	format.head = sink->head.data;
	format.head_size = sink->head.size;
	format.tail = memset(tail.data, 0, tail.size);
	format.tail_size = tail.size;
	sink->file = result_file_open(path, &format);
	free(tail.data);
	/* perf takes a file with no records for a damaged one. */
	sink_end_round(sink);
}

static void open_pipe(struct sink *sink)
{
	if (!fd_was_given(STDOUT_FILENO, O_RDONLY))
		die("standard output is closed, so '-o -' cannot write there; name a file with -o");
	if (isatty(STDOUT_FILENO))
		die("'-o -' would write binary data to the terminal; pipe it into 'perf report -i -'");
	sink->pipe = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (sink->pipe < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		die("cannot take over standard output: %m; check 'ulimit -n'");
	sink->head = perf_pipe_head(sink->origin);
}

struct sink *sink_open(const char *path, const struct perf_origin *origin)
{
	struct sink *sink = xcalloc(1, sizeof(*sink));

	sink->origin = origin;
	if (origin->compression_level) {
		sink->compressor = xcalloc(1, sizeof(*sink->compressor));
		sink->compressor->stream = must_have(ZSTD_createCCtx());
		ZSTD_CCtx_setParameter(sink->compressor->stream, ZSTD_c_compressionLevel,
				       origin->compression_level);
	}
	if (!strcmp(path, "-"))
		open_pipe(sink);
	else
		open_file(sink, path);
	return sink;
}

void sink_publish(struct sink *sink)
{
	if (sink->file)
		result_file_publish(sink->file);
}

static void write_to_pipe(struct sink *sink, const char *bytes, size_t size)
{
	for (size_t done = 0; done < size && !sink->failed; done += PIPE_STEP) {
		const size_t part = MIN(size - done, PIPE_STEP);

		sink->pipe_error = write_all(sink->pipe, bytes + done, part);
		sink->failed = sink->pipe_error;
		sink->size += part;
	}
}

static void emit(struct sink *sink, const void *records, size_t size)
{
	if (sink->file) {
		memcpy(result_file_append(sink->file, size), records, size);
		return;
	}
	/* Not before now, so that a start that fails sends nothing. */
	if (sink->head.data)
		write_to_pipe(sink, sink->head.data, sink->head.size);
	free(sink->head.data);
	sink->head.data = NULL;
	write_to_pipe(sink, records, size);
}

/* A record may begin in one compressed record and end in the next. */
static void emit_compressed(struct sink *sink)
{
	struct compressor *zstd = sink->compressor;
	ZSTD_inBuffer input = { zstd->input, zstd->size, 0 };
	size_t left;

	do {
		ZSTD_outBuffer output = { zstd->output.data, sizeof(zstd->output.data), 0 };

		left = ZSTD_compressStream2(zstd->stream, &output, &input, ZSTD_e_flush);
		if (ZSTD_isError(left))
			die("cannot compress the recording: %s; lower -z", ZSTD_getErrorName(left));
		zstd->output.header.type = PERF_RECORD_COMPRESSED;
		zstd->output.header.size = sizeof(zstd->output.header) + output.pos;
		emit(sink, &zstd->output, zstd->output.header.size);
	} while (left);
	zstd->total += zstd->size;
	zstd->size = 0;
}

void sink_write(struct sink *sink, const void *records, size_t size)
{
	struct compressor *zstd = sink->compressor;

	if (!zstd) {
		emit(sink, records, size);
		return;
	}
	for (size_t done = 0, part; done < size; done += part) {
		part = MIN(size - done, sizeof(zstd->input) - zstd->size);
		memcpy(zstd->input + zstd->size, (const char *)records + done, part);
		zstd->size += part;
		if (zstd->size == sizeof(zstd->input))
			emit_compressed(sink);
	}
}

void sink_end_round(struct sink *sink)
{
	const struct perf_event_header end = { PERF_RECORD_FINISHED_ROUND, 0, sizeof(end) };
	uint64_t data_size;

	if (sink->compressor && sink->compressor->size)
		emit_compressed(sink);
	emit(sink, &end, sizeof(end));
	if (!sink->file)
		return;
	result_file_flush(sink->file);
	sink->size = result_file_end(sink->file);
	data_size = sink->size - sink->head.size;
	result_file_patch(sink->file, offsetof(struct perf_header, data.size), &data_size,
			  sizeof(data_size));
	sink->failed = !result_file_flush(sink->file);
}

bool sink_has_failed(const struct sink *sink)
{
	return sink->failed;
}

uint64_t sink_size(const struct sink *sink)
{
	return sink->size;
}

const char *sink_name(const struct sink *sink)
{
	return sink->file ? result_file_path(sink->file) : "standard output";
}

/* Returns the features' bits. */
static uint64_t write_tail(struct sink *sink, const struct perf_outcome *outcome)
{
	const uint64_t end = result_file_end(sink->file);
	uint64_t features;
	struct bytes tail = perf_file_tail(sink->origin, outcome, end, &features);

	result_file_patch(sink->file, end, tail.data, tail.size);
	free(tail.data);
	sink->size = end + tail.size;
	sink->failed = !result_file_flush(sink->file);
	return features;
}

void sink_finish(struct sink *sink, struct perf_outcome outcome)
{
	uint64_t features, data_size;

	if (!sink->file || !result_file_has_tail(sink->file))
		return;
	data_size = MAX(result_file_end(sink->file) - sink->head.size, 1);
	if (sink->compressor)
		outcome.compression_ratio = (sink->compressor->total + data_size / 2) / data_size;
	features = write_tail(sink, &outcome);
	if (sink->failed) {
		/* Then it fits in the room that was kept. The mappings have the programs' ids too. */
		outcome.nr_programs = 0;
		write_tail(sink, &outcome);
	}
	/* Only now, so that a kill cannot leave features promised that are not there. */
	result_file_patch(sink->file, offsetof(struct perf_header, features), &features,
			  sizeof(features));
}

bool sink_close(struct sink *sink)
{
	bool whole = !sink->failed;

	if (sink->file)
		whole = result_file_close(sink->file);
	else if (close(sink->pipe) || !whole) {
		print_error("cannot write to standard output: %s, so the recording ends early; "
			    "check where it leads",
			    strerror(sink->pipe_error ?: errno));
		whole = false;
	}
	if (sink->compressor)
		ZSTD_freeCCtx(sink->compressor->stream);
	free(sink->compressor);
	free(sink->head.data);
	free(sink);
	return whole;
}
