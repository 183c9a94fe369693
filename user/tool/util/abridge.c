// SPDX-License-Identifier: GPL-2.0
/*
 * The commands of a build begin alike, and often end alike. What differs is the subject: the source
 * file, or else the output, or else the last word. So the start is chopped to make room for that.
 */
#include "abridge.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "alloc.h"
#include "array.h"
#include "text.h"

#define ELLIPSIS_WIDTH (sizeof(ELLIPSIS) - 1)
#define GAP ELLIPSIS " "
/* With fewer columns than this, a subject says nothing. */
#define MIN_SUBJECT_WIDTH 6

static bool is_source(const char *word)
{
	/* Not ".s", which is mostly a compiler's temporary file. */
	static const char *const suffixes[] = { "c",  "cc", "cpp", "cxx", "C",	  "m",	"mm",
						"S",  "cu", "f",   "f90", "rs",	  "go", "zig",
						"hs", "ml", "kt",  "cs",  "java", "ts", "swift" };
	const char *name = basename(word), *dot = strrchr(name, '.');

	if (word[0] == '-' || !dot || dot == name)
		return false;

	/* It may end a quoted script, or a command within one. */
	const size_t length = strcspn(dot + 1, "'\";)");

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		if (strlen(suffixes[i]) == length && !strncmp(dot + 1, suffixes[i], length))
			return true;
	return false;
}

/* Splits @words at its spaces. NULL if the program is all there is. */
static const char *find_subject(char *words)
{
	const char *previous = strsep(&words, " "), *output = NULL, *last = NULL;

	for (const char *word; (word = strsep(&words, " ")); previous = word) {
		if (!strcmp(previous, "-o"))
			output = word;
		else if (is_source(word))
			return word;
		if (*word)
			last = word;
	}
	return output ?: last;
}

static char *chop(const char *text, size_t width)
{
	if (text_width(text) <= width)
		return xstrdup(text);
	if (width <= ELLIPSIS_WIDTH)
		return xstrndup(ELLIPSIS, width);
	return xasprintf("%.*s" ELLIPSIS, (int)text_fitting(text, width - ELLIPSIS_WIDTH), text);
}

/* The start of @text up to @end, in whole words as far as they fit. The program always does. */
static int head_length(const char *text, size_t end, size_t width)
{
	const char *space = memrchr(text, ' ', MIN(end, text_fitting(text, width)));

	return (int)(space + 1 - text);
}

/* @subject is a copy of the word at @offset in @text. It has @room columns of the @width. */
static char *keep_subject(const char *text, size_t offset, const char *subject, size_t room,
			  size_t width)
{
	const char *end = text[offset + strlen(subject)] ? " " ELLIPSIS : "";
	char *kept, *result;

	if (text_width(subject) + strlen(end) > room && *basename(subject))
		subject = basename(subject);
	if (text_width(subject) + strlen(end) > room)
		end = "";
	/* A gap would stand for nothing. */
	if (text_width(subject) > room && offset == strcspn(text, " ") + 1)
		return chop(text, width);
	kept = chop(subject, room);
	width -= strlen(GAP) + text_width(kept) + strlen(end);
	result = xasprintf("%.*s" GAP "%s%s", head_length(text, offset, width), text, kept, end);
	free(kept);
	return result;
}

char *abridge_command(const char *text, size_t width)
{
	char *words = xstrdup(text), *result;
	const char *subject = find_subject(words);
	const size_t taken = text_width(words) + strlen(" " GAP);

	if (!subject || text_width(text) <= width || width < taken + MIN_SUBJECT_WIDTH ||
	    subject + strlen(subject) <= words + text_fitting(text, width - ELLIPSIS_WIDTH))
		result = chop(text, width);
	else
		result = keep_subject(text, subject - words, subject, width - taken, width);
	free(words);
	return result;
}
