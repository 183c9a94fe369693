// SPDX-License-Identifier: GPL-2.0
#include "label.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "util/abridge.h"
#include "util/alloc.h"
#include "util/text.h"

/* Less of a command line than this says nothing. */
#define MIN_COMMAND_WIDTH 12

/* How many tasks or processes the row stands for, and in how many runs. */
static char *new_remark(const struct printer *printer, const struct part *row)
{
	const uint64_t merged = llroundl(row->merged.value), nr_runs = printer->sheet->nr_runs;

	if (row->nr_runs < nr_runs)
		return xasprintf(" (%" PRIu64 " of %" PRIu64 " runs)", row->nr_runs, nr_runs);
	if (merged < 2)
		return xstrdup("");
	if (printer->config->split == SPLIT_TREE)
		return xasprintf(" x%" PRIu64, merged);
	return xasprintf(" (%" PRIu64 " tasks)", merged);
}

/* @command without its first word, if that only repeats the name in @label. */
static const char *skip_program(const char *command, const char *label)
{
	const size_t end = strcspn(command, " ");
	const char *slash = memrchr(command, '/', end);
	const char *program = slash ? slash + 1 : command;
	const size_t length = command + end - program;

	if (strncmp(program, label, length) != 0 || (label[length] && label[length] != '-'))
		return program;
	return command + end + (command[end] == ' ');
}

/* What follows the row's name: a space and the arguments, or nothing. */
static char *new_arguments(const struct part *row, int width)
{
	if (!row->command || width < MIN_COMMAND_WIDTH)
		return xstrdup("");

	char *command = command_line_text(row->command);
	const char *arguments = skip_program(command, row->label);
	/* The empty first word stands for the program, which abridge_command() always keeps. */
	char *text = xasprintf("%s%s", *arguments ? " " : "", arguments);
	char *escaped = text_for_terminal(text);
	char *abridged = abridge_command(escaped, width);

	free(escaped);
	free(text);
	free(command);
	return abridged;
}

char *label_new(const struct printer *printer, const struct part *row, int width)
{
	char *remark = new_remark(printer, row), *name, *arguments, *label;

	width -= (int)strlen(remark);
	if (printer->config->split == SPLIT_COMMAND && row->command) {
		name = command_line_for_terminal(row->command, MAX(width, MIN_COMMAND_WIDTH));
		arguments = xstrdup("");
	} else {
		char *indented = text_indented(row->label, row->depth);

		name = text_for_terminal(indented);
		arguments = new_arguments(row, width - (int)text_width(name));
		free(indented);
	}
	label = xasprintf("%s%s%s", name, remark, arguments);
	free(arguments);
	free(name);
	free(remark);
	return label;
}
