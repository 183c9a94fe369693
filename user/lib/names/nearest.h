/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The name that a mistyped word was meant to be. The tool, which is linked with the static library,
 * uses it for subcommands and options too.
 */
#ifndef LKP_NEAREST_H
#define LKP_NEAREST_H

#include <stddef.h>

#define LKP_NEAREST_SIZE 129

struct lkp_nearest {
	const char *wanted;
	size_t distance;
	char name[LKP_NEAREST_SIZE]; /* empty until a candidate has been near enough */
};

/* Keep @name if it is the nearest so far, and a few slips away at most or begins with the word. */
void lkp_nearest_consider(struct lkp_nearest *nearest, const char *name);

#endif
