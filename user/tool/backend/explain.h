/* SPDX-License-Identifier: GPL-2.0 */
/* Why the backend served nothing. */
#ifndef KINPERF_TOOL_BACKEND_EXPLAIN_H
#define KINPERF_TOOL_BACKEND_EXPLAIN_H

#include "listener.h"

/* Warns, unless some event of @program was served and stayed so. */
void explain_if_nothing_served(const struct listener *listener, const char *program);

#endif
