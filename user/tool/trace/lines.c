// SPDX-License-Identifier: GPL-2.0
#include "lines.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "family/events.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/text.h"
#include "util/units.h"
#include "member_json.h"
#include "util/signal_names.h"

#define NAME_WIDTH (KINPERF_NAME_SIZE - 1)
/* The columns of a line before its name. */
#define NAME_OFFSET 36
/* For a command line that has more after it. */
#define SHORT_COMMAND_WIDTH 32

static const char *type_name(const struct kinperf_member_record *record)
{
	if (record->header.type == KINPERF_RECORD_MEMBER_BIRTH)
		return "birth";
	return record->header.type == KINPERF_RECORD_MEMBER_EXEC ? "exec" : "exit";
}

void lines_put_heading(const struct lines *lines)
{
	if (!lines->config->json)
		fprintf(lines->file, "%11s  %-5s %7s %7s  %s\n", "seconds", "type", "pid", "tid",
			"name");
}

static void put_start(const struct lines *lines, const char *type, uint64_t time)
{
	fprintf(lines->file, "%11.6f  %-5s ", (double)(time - lines->origin) / NSEC_PER_SEC, type);
}

static void put_duration(FILE *file, uint64_t duration)
{
	if (duration < NSEC_PER_SEC)
		fprintf(file, "%.2f ms", (double)duration / NSEC_PER_MSEC);
	else
		fprintf(file, "%.3f s", (double)duration / NSEC_PER_SEC);
}

static void put_status(FILE *file, const struct kinperf_member_record *record)
{
	const int status = record->exit_status;

	if (record->flags & KINPERF_MEMBER_LEFT)
		fputs("left by gaining privilege", file);
	else if (record->flags & KINPERF_MEMBER_MOVED)
		fputs("moved out", file);
	else if (!WIFSIGNALED(status))
		fprintf(file, "status %d", WEXITSTATUS(status));
	else if (signal_abbreviation(WTERMSIG(status)))
		fprintf(file, "killed by SIG%s", signal_abbreviation(WTERMSIG(status)));
	else
		fprintf(file, "killed by signal %d", WTERMSIG(status));
}

static void put_count(FILE *file, enum kinperf_unit unit, uint64_t count)
{
	if (unit == KINPERF_UNIT_NANOSECONDS) {
		put_duration(file, count);
	} else if (unit == KINPERF_UNIT_BYTES) {
		const struct scaled size = scale_bytes((double)count);

		fprintf(file, "%s %s", size.number, size.unit);
	} else {
		fprintf(file, "%" PRIu64, count);
	}
}

static void put_counts(const struct lines *lines, const struct kinperf_member *member)
{
	for (size_t i = 0; i < member->nr_counts; i++) {
		const struct kinperf_event event = events_get(lines->config->events, i);
		const uint64_t count = history_count(lines->history, member, i);

		if (!count && trace_has_added(lines->config, &event) &&
		    !kinperf_gap_causes(lines->family, i, -1))
			continue;
		fputs(", ", lines->file);
		put_count(lines->file, kinperf_event_unit(&event), count);
		fputc(' ', lines->file);
		text_put_terminal(lines->file, kinperf_events_name(lines->config->events, i), 0);
		if (kinperf_gap_causes(lines->family, i, -1))
			fputs(" (incomplete)", lines->file);
	}
}

/* A child has its creator's, which would only repeat itself. */
static const struct command_line *command_of(const struct lines *lines,
					     const struct kinperf_member_record *record)
{
	return record->creator_id ? NULL : history_command(lines->history, &record->member);
}

static size_t rest_of_line(const struct lines *lines)
{
	struct winsize size = {};

	if (ioctl(lines->fd, TIOCGWINSZ, &size) || !size.ws_col)
		return SIZE_MAX;
	return MAX(size.ws_col - NAME_OFFSET, NAME_WIDTH);
}

static void put_name(const struct lines *lines, const struct kinperf_member_record *record)
{
	const bool is_last = record->header.type == KINPERF_RECORD_MEMBER_EXEC;
	const struct command_line *command = command_of(lines, record);
	char *text = NULL;

	if (command && !history_is_renamed(lines->history, &record->member))
		text = command_line_for_terminal(command, is_last ? rest_of_line(lines) :
								    SHORT_COMMAND_WIDTH);
	text_put_terminal(lines->file, text ?: record->member.name, is_last ? 0 : -NAME_WIDTH);
	free(text);
}

static void put_text(const struct lines *lines, const struct kinperf_member_record *record)
{
	const struct kinperf_member *member = &record->member;
	const uint64_t time = kinperf_record_time(&record->header);
	const uint32_t type = record->header.type;
	FILE *file = lines->file;

	put_start(lines, type_name(record), time);
	fprintf(file, "%7" PRIu32 " %7" PRIu32 "  ", member->pid, member->tid);
	put_name(lines, record);
	if (type == KINPERF_RECORD_MEMBER_EXIT) {
		fputs("  ", file);
		put_status(file, record);
		fputs(record->flags & KINPERF_MEMBER_MOVED ? " at the age of " : " after ", file);
		put_duration(file, time - member->start_time);
		put_counts(lines, member);
	} else if (type == KINPERF_RECORD_MEMBER_BIRTH) {
		if (member->pid == member->tid)
			fprintf(file, "  child of %" PRIu32, member->ppid);
		else
			fputs("  thread", file);
		if (record->flags & KINPERF_MEMBER_MOVED)
			fputs(", moved in", file);
		else if (!record->creator_id)
			fputs(", created from outside", file);
	}
}

static struct json_object *start_json(const struct lines *lines, const char *type, uint64_t time)
{
	struct json_object *line = json_new();

	json_set_text(line, "type", type);
	json_set_number(line, "time_ns", time - lines->origin);
	return line;
}

static void put_json(const struct lines *lines, const struct kinperf_member_record *record)
{
	struct json_object *line =
		start_json(lines, type_name(record), kinperf_record_time(&record->header));

	json_set_text(line, "name", record->member.name);
	json_set_ids(line, &record->member);
	if (record->header.type == KINPERF_RECORD_MEMBER_BIRTH) {
		json_set_number(line, "creator_id", record->creator_id);
		if (record->flags & KINPERF_MEMBER_MOVED)
			json_set_moved_in(line);
	}
	if (record->header.type == KINPERF_RECORD_MEMBER_EXIT)
		json_set_exit(line, record, lines->family, lines->history);
	json_set_command_line(line, command_of(lines, record));
	json_print(lines->file, line);
}

void lines_put_member(const struct lines *lines, const struct kinperf_member_record *record)
{
	if (lines->config->json)
		put_json(lines, record);
	else
		put_text(lines, record);
	fputc('\n', lines->file);
}

void lines_put_lost(const struct lines *lines, uint64_t count, uint64_t time)
{
	if (lines->config->json) {
		struct json_object *line = start_json(lines, "lost", time);

		json_set_number(line, "records", count);
		json_print(lines->file, line);
	} else {
		put_start(lines, "lost", time);
		fprintf(lines->file, "%" PRIu64 " record%s", count, plural(count));
	}
	fputc('\n', lines->file);
}
