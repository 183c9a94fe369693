// SPDX-License-Identifier: GPL-2.0
#include "message.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>

#include "alloc.h"
#include "message_queue.h"
#include "text.h"

static bool notes_hidden;

__attribute__((format(printf, 2, 0))) static void print_line(const char *kind, const char *format,
							     va_list arguments)
{
	char *text = xvasprintf(format, arguments);
	char *safe = text_for_terminal(text);
	char *line = xasprintf("kinperf: %s%s\n", kind, safe);

	message_queue_put(line);
	free(line);
	free(safe);
	free(text);
}

void hide_notes(void)
{
	notes_hidden = true;
}

void print_note(const char *format, ...)
{
	va_list arguments;

	if (notes_hidden)
		return;
	va_start(arguments, format);
	print_line("note: ", format, arguments);
	va_end(arguments);
}

void print_warning(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_line("warning: ", format, arguments);
	va_end(arguments);
}

void print_error(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_line("", format, arguments);
	va_end(arguments);
}

void die(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_line("", format, arguments);
	va_end(arguments);
	exit(EXIT_OWN_FAILURE);
}

const char *plural(unsigned long long count)
{
	return count == 1 ? "" : "s";
}
