// SPDX-License-Identifier: GPL-2.0
#include "perf_head.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "newer_perf.h"

/* Older releases of perf look for a pipe's event ids behind an attribute of this size. */
#define PIPE_ATTR_SIZE PERF_ATTR_SIZE_VER7

static FILE *begin(struct bytes *bytes)
{
	return must_have(open_memstream(&bytes->data, &bytes->size));
}

static void end(FILE *stream)
{
	if (ferror(stream) || fclose(stream))
		must_have(NULL);
}

struct bytes perf_file_head(const struct perf_origin *origin)
{
	const size_t nr_events = kinperf_events_count(origin->events);
	struct perf_header header = {
		.magic = PERF_MAGIC,
		.size = sizeof(header),
		.attr_size = FILE_ATTR_SIZE + sizeof(struct perf_section),
		.attrs.offset = sizeof(header) + nr_events * WORD,
	};
	struct bytes head;
	FILE *stream = begin(&head);

	header.attrs.size = nr_events * header.attr_size;
	header.data.offset = header.attrs.offset + header.attrs.size;
	fwrite(&header, sizeof(header), 1, stream);
	for (size_t i = 0; i < nr_events; i++)
		put_u64(stream, i + 1);
	for (size_t i = 0; i < nr_events; i++) {
		put_attr(stream, origin, i, FILE_ATTR_SIZE);
		put_u64(stream, sizeof(header) + i * WORD);
		put_u64(stream, WORD);
	}
	end(stream);
	return head;
}

struct bytes perf_file_tail(const struct perf_origin *origin, const struct perf_outcome *outcome,
			    uint64_t offset, uint64_t *features)
{
	struct perf_section index[FEATURE_LIMIT], *section = index;
	struct bytes tail;
	FILE *stream = begin(&tail);

	*features = perf_features_of(origin);
	put_zeros(stream, __builtin_popcountll(*features) * sizeof(*section));
	for (enum perf_feature feature = 0; feature < FEATURE_LIMIT; feature++) {
		if (!(*features & FEATURE_BIT(feature)))
			continue;
		section->offset = offset + ftell(stream);
		put_feature(stream, feature, origin, outcome);
		section->size = offset + ftell(stream) - section->offset;
		section++;
	}
	end(stream);
	memcpy(tail.data, index, (section - index) * sizeof(*section));
	return tail;
}

static void put_header(FILE *stream, uint32_t type, size_t body_size)
{
	const struct perf_event_header header = { type, 0, sizeof(header) + body_size };

	fwrite(&header, sizeof(header), 1, stream);
}

static void put_feature_record(FILE *stream, enum perf_feature feature,
			       const struct perf_origin *origin)
{
	struct bytes body;
	FILE *body_stream = begin(&body);

	put_u64(body_stream, feature);
	put_feature(body_stream, feature, origin, &(struct perf_outcome){});
	put_zeros(body_stream, -(uint64_t)ftell(body_stream) % WORD);
	end(body_stream);
	/* Only a command line can be too long for a record, and perf does without it. */
	if (sizeof(struct perf_event_header) + body.size <= MAX_RECORD_SIZE) {
		put_header(stream, PERF_RECORD_HEADER_FEATURE, body.size);
		fwrite(body.data, body.size, 1, stream);
	}
	free(body.data);
}

struct bytes perf_pipe_head(const struct perf_origin *origin)
{
	const uint64_t features = perf_features_of(origin) & ~FEATURE_BIT(FEATURE_BUILD_ID) &
				  ~FEATURE_BIT(FEATURE_SAMPLE_TIME);
	struct bytes head;
	FILE *stream = begin(&head);

	put_u64(stream, PERF_MAGIC);
	put_u64(stream, offsetof(struct perf_header, attr_size));
	for (size_t i = 0; i < kinperf_events_count(origin->events); i++) {
		put_header(stream, PERF_RECORD_HEADER_ATTR, PIPE_ATTR_SIZE + WORD);
		put_attr(stream, origin, i, PIPE_ATTR_SIZE);
		put_u64(stream, i + 1);
	}
	for (enum perf_feature feature = 0; feature < FEATURE_LIMIT; feature++)
		if (features & FEATURE_BIT(feature))
			put_feature_record(stream, feature, origin);
	for (size_t i = 0; i < origin->nr_kernel_ids; i++)
		put_build_id(stream, &origin->kernel_ids[i], PERF_RECORD_HEADER_BUILD_ID);
	end(stream);
	return head;
}
