/* SPDX-License-Identifier: GPL-2.0 */
/* An ordinary user's process whose tasks are born, exec and die as fast as they can. */
#ifndef HELPERS_BREEDER_H
#define HELPERS_BREEDER_H

#include "child.h"

struct breeder {
	struct child child;
	struct breeder_orders *orders;
};

/* It starts out asleep. */
struct breeder breeder_start(__u64 seed);
/* Wakes it, to breed until it is told to rest or has made so many more births. */
void breeder_run(const struct breeder *breeder, long births);
bool breeder_is_done(const struct breeder *breeder);
/* Returns when it is asleep, with all that it created gone. */
void breeder_rest(const struct breeder *breeder);
/* By its own count, since it started. */
long breeder_births(const struct breeder *breeder);

#endif
