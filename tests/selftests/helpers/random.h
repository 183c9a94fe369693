/* SPDX-License-Identifier: GPL-2.0 */
/* Repeatable choices. KINPERF_SEED sets the seed; short runs otherwise use 1, others the time. */
#ifndef HELPERS_RANDOM_H
#define HELPERS_RANDOM_H

#include "machine.h"

/* Prints the seed and returns it. */
__u64 choose_seed(void);
/* Each thread has a sequence of its own. */
void random_seed(__u64 seed);
__u64 random_word(void);
/* For a bound below 2^31. */
__u64 random_below(__u64 bound);
bool one_in(__u64 times);

#define random_of(array) ((array)[random_below(sizeof(array) / sizeof((array)[0]))])

#endif
