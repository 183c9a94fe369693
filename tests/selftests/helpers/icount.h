/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Under `tests/vm/run --icount`, and always on the arm64 lane, a nanosecond is one instruction, so
 * a busy host cannot make anything late. All CPUs share that clock: a stretch of time on one CPU
 * includes whatever the others ran meanwhile.
 */
#ifndef HELPERS_ICOUNT_H
#define HELPERS_ICOUNT_H

#include <stdbool.h>

#define NEED_ICOUNT() NEED(clock_counts_instructions(), "needs --icount")

bool clock_counts_instructions(void);

#endif
