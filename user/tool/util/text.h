/* SPDX-License-Identifier: GPL-2.0 */
/* Text from users and tasks, which may hold any bytes, made safe for each kind of output. */
#ifndef KINPERF_TOOL_UTIL_TEXT_H
#define KINPERF_TOOL_UTIL_TEXT_H

#include <stddef.h>
#include <stdio.h>

/* Results of type char * are the caller's to free. */

/* Control characters, direction overrides and invalid UTF-8 become \n, \t, \r or \xNN. */
char *text_for_terminal(const char *text);
/* Valid UTF-8: each invalid byte becomes \xNN. */
char *text_as_utf8(const char *text);
/* One line of JSON with the same meaning, in which what would steer a terminal is \uNNNN. */
char *text_of_json(const char *json);
/* The columns that a result of text_for_terminal() takes. */
size_t text_width(const char *text);
/* How many bytes of such a text fit in @width columns, in whole characters. */
size_t text_fitting(const char *text, size_t width);
/* Its first @size bytes, or fewer so that no character is split. */
char *text_start(const char *text, size_t size);
/* Without the white space around it. */
char *text_trimmed(const char *text);
/* As a line of a tree. A deep one gives its depth as a number, so that lines stay short. */
char *text_indented(const char *text, unsigned int depth);

/* Print it as text_for_terminal() does, padded to @width: on the left, or if negative the right. */
void text_put_terminal(FILE *file, const char *text, int width);
/*
 * Likewise, unpadded, and quoted if it holds @separator or a quote. An apostrophe goes before what
 * a spreadsheet would take for a formula.
 */
void text_put_csv(FILE *file, const char *text, const char *separator);

#endif
