/* SPDX-License-Identifier: GPL-2.0 */
/* Building and printing JSON with json-c. These die without memory. */
#ifndef KINPERF_TOOL_UTIL_JSON_OUTPUT_H
#define KINPERF_TOOL_UTIL_JSON_OUTPUT_H

#include <json-c/json.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* A string of text_as_utf8(). */
struct json_object *json_new_text(const char *text);
struct json_object *json_new(void);
struct json_object *json_new_array(void);

/* These three take over the reference to @value. In the first two, NULL stands for null. */
void json_append(struct json_object *array, struct json_object *value);
void json_set_or_null(struct json_object *object, const char *key, struct json_object *value);
void json_set(struct json_object *object, const char *key, struct json_object *value);

void json_set_bool(struct json_object *object, const char *key, bool value);
void json_set_number(struct json_object *object, const char *key, uint64_t value);
/* In milliseconds, with six decimals, so that nothing is rounded. */
void json_set_msec(struct json_object *object, const char *key, uint64_t nanoseconds);
void json_set_text(struct json_object *object, const char *key, const char *text);
/* @object as one line with no newline, which the caller frees. It drops the reference to @object. */
char *json_finish(struct json_object *object);
/* Likewise, but print the line. */
void json_print(FILE *file, struct json_object *object);

#endif
