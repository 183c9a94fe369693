/* SPDX-License-Identifier: GPL-2.0 */
/* Shortening a command so that it can still be told from its neighbours. */
#ifndef KINPERF_TOOL_UTIL_ABRIDGE_H
#define KINPERF_TOOL_UTIL_ABRIDGE_H

#include <stddef.h>

#define ELLIPSIS "..."

/* @text is a result of text_for_terminal(). The caller frees the copy, which fits in @width. */
char *abridge_command(const char *text, size_t width);

#endif
