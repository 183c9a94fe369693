// SPDX-License-Identifier: GPL-2.0
#include "json_output.h"

#include <inttypes.h>
#include <stdlib.h>

#include "alloc.h"
#include "clock.h"
#include "text.h"

struct json_object *json_new_text(const char *text)
{
	char *valid = text_as_utf8(text);
	struct json_object *string = must_have(json_object_new_string(valid));

	free(valid);
	return string;
}

struct json_object *json_new(void)
{
	return must_have(json_object_new_object());
}

struct json_object *json_new_array(void)
{
	return must_have(json_object_new_array());
}

void json_append(struct json_object *array, struct json_object *value)
{
	if (json_object_array_add(array, value))
		out_of_memory();
}

void json_set_or_null(struct json_object *object, const char *key, struct json_object *value)
{
	if (json_object_object_add(object, key, value))
		out_of_memory();
}

void json_set(struct json_object *object, const char *key, struct json_object *value)
{
	json_set_or_null(object, key, must_have(value));
}

void json_set_bool(struct json_object *object, const char *key, bool value)
{
	json_set(object, key, json_object_new_boolean(value));
}

void json_set_number(struct json_object *object, const char *key, uint64_t value)
{
	json_set(object, key, json_object_new_uint64(value));
}

void json_set_msec(struct json_object *object, const char *key, uint64_t nanoseconds)
{
	char text[32];

	snprintf(text, sizeof(text), "%" PRIu64 ".%06" PRIu64, nanoseconds / NSEC_PER_MSEC,
		 nanoseconds % NSEC_PER_MSEC);
	json_set(object, key, json_object_new_double_s((double)nanoseconds / NSEC_PER_MSEC, text));
}

void json_set_text(struct json_object *object, const char *key, const char *text)
{
	json_set(object, key, json_new_text(text));
}

char *json_finish(struct json_object *object)
{
	const char *raw = json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE);
	/* json-c escapes only what JSON insists on. */
	char *text = text_of_json(must_have((void *)raw));

	json_object_put(object);
	return text;
}

void json_print(FILE *file, struct json_object *object)
{
	char *text = json_finish(object);

	fputs(text, file);
	free(text);
}
