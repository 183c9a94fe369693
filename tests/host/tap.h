/* SPDX-License-Identifier: GPL-2.0 */
/* Enough of TAP for tests that run in one process, where the leak checker sees them. */
#ifndef TAP_H
#define TAP_H

#include <stdbool.h>
#include <stdint.h>

/* These note a failure, go on, and say whether the check held. */
#define CHECK(condition) tap_check(condition, __FILE__, __LINE__, #condition)
#define CHECK_EQ(seen, expected) tap_check_equal(seen, expected, __FILE__, __LINE__, #seen)
#define CHECK_HAS(text, part) tap_check_has(text, part, __FILE__, __LINE__)
#define RUN(test) tap_run(test, #test)

bool tap_check(bool held, const char *file, int line, const char *condition);
bool tap_check_equal(int64_t seen, int64_t expected, const char *file, int line, const char *what);
bool tap_check_has(const char *text, const char *part, const char *file, int line);
bool tap_failing(void);
void tap_run(void (*test)(void), const char *name);
/* Prints the number of tests, and returns the exit status. */
int tap_done(void);

/* From 0 to @bound - 1. The seed is KINPERF_SEED or else the time, and is printed. */
uint32_t random_below(uint32_t bound);
/* By KINPERF_SCALE. */
long scaled(long short_run, long full_run, long soak);

#endif
