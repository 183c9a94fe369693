// SPDX-License-Identifier: GPL-2.0
#include "trace_event.h"

#include <kinperf.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

#define FAMILY_PID 1

/* A byte of a command line takes at most six in JSON, and the rest of an entry needs far less. */
_Static_assert(RESULT_FILE_MAX_ENTRY >= 8 * KINPERF_MAX_ARGUMENTS_SIZE, "an entry must fit");

static const char head[] = "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n";
static const char entry_end[] = ",\n";
/* JSON allows no comma after the last entry, so the tail brings one more. */
static const char tail[] =
	"{\"ph\":\"M\",\"name\":\"process_sort_index\",\"pid\":1,\"tid\":0,\"args\":{\"sort_index\":0}}\n]}\n";

struct json_object *trace_event_new(const char *phase, const char *name, uint32_t track,
				    uint64_t timestamp)
{
	struct json_object *entry = json_new();

	json_set_text(entry, "ph", phase);
	json_set_text(entry, "name", name);
	json_set_number(entry, "pid", FAMILY_PID);
	json_set_number(entry, "tid", track);
	json_set_number(entry, "ts", timestamp);
	return entry;
}

void trace_event_put(struct result_file *file, struct json_object *entry,
		     struct json_object *arguments)
{
	char *text, *to;
	size_t length;

	json_set(entry, "args", arguments);
	text = json_finish(entry);
	length = strlen(text);
	to = result_file_append(file, length + strlen(entry_end));
	memcpy(mempcpy(to, text, length), entry_end, sizeof(entry_end) - 1);
	free(text);
}

void trace_event_put_label(struct result_file *file, const char *kind, uint32_t track,
			   const char *label)
{
	struct json_object *arguments = json_new();

	json_set_text(arguments, "name", label);
	trace_event_put(file, trace_event_new("M", kind, track, 0), arguments);
}

void trace_event_put_counter(struct result_file *file, const char *name, const char *key,
			     uint64_t value, uint64_t timestamp)
{
	struct json_object *arguments = json_new();

	json_set_number(arguments, key, value);
	trace_event_put(file, trace_event_new("C", name, 0, timestamp), arguments);
}

static size_t whole_lines(const char *lines, size_t size)
{
	const char *last = memrchr(lines, '\n', size);

	return last ? last + 1 - lines : 0;
}

struct result_file *trace_event_open(const char *path)
{
	static const struct result_format format = {
		.mode = 0666,
		.head = head,
		.head_size = sizeof(head) - 1,
		.tail = tail,
		.tail_size = sizeof(tail) - 1,
		.whole_bytes = whole_lines,
	};

	return result_file_open(path, &format);
}
