/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A program's arguments, which may be any bytes. Equal command lines are one counted object, so
 * their pointers can be compared. For the main thread only.
 */
#ifndef KINPERF_TOOL_UTIL_COMMAND_LINE_H
#define KINPERF_TOOL_UTIL_COMMAND_LINE_H

#include <stdbool.h>
#include <stddef.h>

struct command_line;
struct json_object;

/* From arguments that each end with a NUL, though the last may lack it. NULL if @size is 0. */
struct command_line *command_line_new(const char *arguments, size_t size, bool is_cut);
/* Take and drop a reference. These two accept NULL, and so does the next, which puts it first. */
struct command_line *command_line_get(struct command_line *line);
void command_line_put(struct command_line *line);
int command_line_compare(const struct command_line *a, const struct command_line *b);

/* Whether its end is missing. */
bool command_line_is_cut(const struct command_line *line);

/* Results of type char * are the caller's to free. */

/*
 * All of it, quoted where a word would be unclear, and with "..." at the end if it is cut. It is
 * not escaped yet: pass it to text_put_csv() or text_put_terminal().
 */
char *command_line_text(const struct command_line *line);
/* Escaped, and at most @width columns. The program and the file that it works on are kept longest. */
char *command_line_for_terminal(const struct command_line *line, size_t width);
/* Add the array "argv", and "argv_cut": true if it is cut. Adds nothing for NULL. */
void json_set_command_line(struct json_object *object, const struct command_line *line);

#endif
