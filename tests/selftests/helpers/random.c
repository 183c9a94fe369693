// SPDX-License-Identifier: GPL-2.0
#include "random.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static __thread unsigned short state[3];

__u64 choose_seed(void)
{
	const char *given = getenv("KINPERF_SEED");
	__u64 seed = given ? strtoull(given, NULL, 0) : (__u64)scaled(1, time(NULL));

	printf("# KINPERF_SEED=%llu\n", seed);
	return seed;
}

void random_seed(__u64 seed)
{
	for (int i = 0; i < 3; i++)
		state[i] = seed >> 16 * i;
	/* Neighbouring seeds begin alike. */
	random_word();
}

__u64 random_word(void)
{
	__u64 high = (__u32)jrand48(state);

	return high << 32 | (__u32)jrand48(state);
}

__u64 random_below(__u64 bound)
{
	return (__u64)nrand48(state) * bound >> 31;
}

bool one_in(__u64 times)
{
	return !random_below(times);
}
