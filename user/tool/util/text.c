// SPDX-License-Identifier: GPL-2.0
#include "text.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <wchar.h>

#include "alloc.h"

#define ESCAPE_LENGTH (sizeof("\\xNN") - 1)
#define JSON_ESCAPE_LENGTH (sizeof("\\uNNNN") - 1)
#define INDENT 2
#define MAX_INDENTED_DEPTH 8

/*
 * The length of the character at @text, or 0 if that is not UTF-8. mbrtowc() will not do: it
 * follows the locale, and accepts code points that JSON parsers refuse.
 */
static size_t decode_utf8(const char *text, uint32_t *point)
{
	static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;

	*point = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return 0;

	size_t length = 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);

	*point &= 0x7f >> length;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*point = *point << 6 | (bytes[i] & 0x3f);
	}
	if (*point < smallest[length] || *point > 0x10ffff || (*point >= 0xd800 && *point < 0xe000))
		return 0;
	return length;
}

static bool steers_terminal(uint32_t point)
{
	bool control = point < 0x20 || (point >= 0x7f && point < 0xa0);
	bool breaks_or_reorders = (point >= 0x2028 && point <= 0x202e) ||
				  (point >= 0x2066 && point <= 0x2069);

	return control || breaks_or_reorders;
}

static char *put_escape(char *out, unsigned char byte)
{
	switch (byte) {
	case '\n':
		return stpcpy(out, "\\n");
	case '\r':
		return stpcpy(out, "\\r");
	case '\t':
		return stpcpy(out, "\\t");
	default:
		return out + snprintf(out, ESCAPE_LENGTH + 1, "\\x%02x", byte);
	}
}

static char *escape(const char *text, bool for_terminal)
{
	char *escaped = xcalloc(strlen(text) + 1, ESCAPE_LENGTH);
	char *out = escaped;

	while (*text) {
		uint32_t point;
		size_t length = decode_utf8(text, &point);

		/* The later bytes of an escaped character are invalid alone, so they follow suit. */
		if (!length || (for_terminal && steers_terminal(point))) {
			out = put_escape(out, *text++);
		} else {
			out = mempcpy(out, text, length);
			text += length;
		}
	}
	return escaped;
}

char *text_for_terminal(const char *text)
{
	return escape(text, true);
}

char *text_as_utf8(const char *text)
{
	return escape(text, false);
}

char *text_of_json(const char *json)
{
	char *escaped = xcalloc(strlen(json) + 1, JSON_ESCAPE_LENGTH);
	char *out = escaped;

	while (*json) {
		uint32_t point;
		const size_t length = decode_utf8(json, &point) ?: 1;

		if (steers_terminal(point))
			out += snprintf(out, JSON_ESCAPE_LENGTH + 1, "\\u%04x", (uint16_t)point);
		else
			out = mempcpy(out, json, length);
		json += length;
	}
	return escaped;
}

/* The columns of the character at *@text, which is then passed over. */
static size_t take_character(const char **text)
{
	uint32_t point;

	*text += decode_utf8(*text, &point) ?: 1;

	const int columns = wcwidth((wchar_t)point);

	return columns < 0 ? 1 : columns;
}

size_t text_width(const char *text)
{
	size_t width = 0;

	while (*text)
		width += take_character(&text);
	return width;
}

size_t text_fitting(const char *text, size_t width)
{
	const char *end = text, *next = text;

	for (size_t used = 0; *end; end = next) {
		used += take_character(&next);
		if (used > width)
			break;
	}
	return end - text;
}

char *text_start(const char *text, size_t size)
{
	const char *end = text, *next = text;

	for (; *end; end = next) {
		take_character(&next);
		if ((size_t)(next - text) > size)
			break;
	}
	return xstrndup(text, end - text);
}

char *text_trimmed(const char *text)
{
	while (isspace((unsigned char)*text))
		text++;

	size_t length = strlen(text);

	while (length && isspace((unsigned char)text[length - 1]))
		length--;
	return xstrndup(text, length);
}

void text_put_terminal(FILE *file, const char *text, int width)
{
	char *safe = text_for_terminal(text);
	int padding = MAX(abs(width) - (int)text_width(safe), 0);

	fprintf(file, "%*s%s%*s", width > 0 ? padding : 0, "", safe, width < 0 ? padding : 0, "");
	free(safe);
}

void text_put_csv(FILE *file, const char *text, const char *separator)
{
	char *safe = text_for_terminal(text);
	bool quoted = strstr(safe, separator) || strchr(safe, '"');

	if (quoted)
		fputc('"', file);
	if (safe[0] && strchr("=+-@", safe[0]))
		fputc('\'', file);
	for (const char *at = safe; *at; at++) {
		if (*at == '"')
			fputc('"', file);
		fputc(*at, file);
	}
	if (quoted)
		fputc('"', file);
	free(safe);
}

char *text_indented(const char *text, unsigned int depth)
{
	if (depth > MAX_INDENTED_DEPTH)
		return xasprintf("%*s[%u] %s", MAX_INDENTED_DEPTH * INDENT, "", depth, text);
	return xasprintf("%*s%s", (int)depth * INDENT, "", text);
}
