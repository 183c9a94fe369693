/* SPDX-License-Identifier: GPL-2.0 */
/* The text that begins a row of the grid. */
#ifndef KINPERF_TOOL_STAT_LABEL_H
#define KINPERF_TOOL_STAT_LABEL_H

#include <limits.h>

#include "print.h"

#define LABEL_WHOLE INT_MAX

/*
 * Escaped. Its command line is cut so that it fits in @width columns, but the rest never is. The
 * caller frees it.
 */
char *label_new(const struct printer *printer, const struct part *row, int width);

#endif
