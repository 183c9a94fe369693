// SPDX-License-Identifier: GPL-2.0
#include "command_line.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "abridge.h"
#include "alloc.h"
#include "json_output.h"
#include "text.h"

struct command_line {
	size_t references;
	size_t size;
	bool is_cut;
	char arguments[]; /* each ends with a NUL */
};

static void *all_lines; /* for tsearch() */

/* The one after @argument, or with NULL the first. NULL after the last. */
static const char *next_argument(const struct command_line *line, const char *argument)
{
	argument = argument ? argument + strlen(argument) + 1 : line->arguments;
	return argument < line->arguments + line->size ? argument : NULL;
}

int command_line_compare(const struct command_line *a, const struct command_line *b)
{
	if (a == b || !a || !b)
		return !b - !a;

	const int order = memcmp(a->arguments, b->arguments, MIN(a->size, b->size));

	if (order)
		return order;
	if (a->size != b->size)
		return a->size < b->size ? -1 : 1;
	return a->is_cut - b->is_cut;
}

static int compare_lines(const void *left, const void *right)
{
	return command_line_compare(left, right);
}

struct command_line *command_line_new(const char *arguments, size_t size, bool is_cut)
{
	struct command_line *line, **slot;

	if (!size)
		return NULL;
	line = xcalloc(1, sizeof(*line) + size + 1);
	memcpy(line->arguments, arguments, size);
	line->size = size + (arguments[size - 1] != '\0');
	line->is_cut = is_cut;
	slot = must_have(tsearch(line, &all_lines, compare_lines));
	if (*slot != line)
		free(line);
	return command_line_get(*slot);
}

struct command_line *command_line_get(struct command_line *line)
{
	if (line)
		line->references++;
	return line;
}

void command_line_put(struct command_line *line)
{
	if (!line || --line->references)
		return;
	tdelete(line, &all_lines, compare_lines);
	free(line);
}

bool command_line_is_cut(const struct command_line *line)
{
	return line->is_cut;
}

/* A process that gives itself a title, as a server's workers do, has one argument with spaces. */
static bool is_title(const struct command_line *line)
{
	return strlen(line->arguments) + 1 == line->size && strchr(line->arguments, ' ');
}

static void put_quoted(FILE *stream, const char *argument)
{
	if (*argument && !strpbrk(argument, " \t\n'\"")) {
		fputs(argument, stream);
		return;
	}
	fputc('\'', stream);
	for (; *argument; argument++) {
		if (*argument == '\'')
			fputs("'\\'", stream);
		fputc(*argument, stream);
	}
	fputc('\'', stream);
}

static char *join(const struct command_line *line, bool with_directory)
{
	char *text;
	size_t size;
	FILE *stream = xopen_memstream(&text, &size);

	for (const char *argument = NULL; (argument = next_argument(line, argument));) {
		if (argument != line->arguments) {
			fputc(' ', stream);
			put_quoted(stream, argument);
		} else if (is_title(line)) {
			fputs(argument, stream);
		} else {
			put_quoted(stream, with_directory ? argument : basename(argument));
		}
	}
	if (line->is_cut)
		fputs(ELLIPSIS, stream);
	xclose_memstream(stream);
	return text;
}

char *command_line_text(const struct command_line *line)
{
	return join(line, true);
}

static char *join_escaped(const struct command_line *line, bool with_directory)
{
	char *text = join(line, with_directory), *escaped = text_for_terminal(text);

	free(text);
	return escaped;
}

char *command_line_for_terminal(const struct command_line *line, size_t width)
{
	char *text = join_escaped(line, true), *abridged;

	if (text_width(text) <= width)
		return text;
	free(text);
	text = join_escaped(line, false);
	abridged = abridge_command(text, width);
	free(text);
	return abridged;
}

void json_set_command_line(struct json_object *object, const struct command_line *line)
{
	struct json_object *array;

	if (!line)
		return;
	array = json_new_array();
	for (const char *argument = NULL; (argument = next_argument(line, argument));)
		json_append(array, json_new_text(argument));
	json_set(object, "argv", array);
	if (line->is_cut)
		json_set_bool(object, "argv_cut", true);
}
