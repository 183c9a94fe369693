// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nearest.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

/* Names are told apart by their first bytes, which bounds the work for a long one. */
#define COMPARED 64
/* With more slips than these, it is another word. */
#define LETTERS_A_SLIP 3
#define MAX_SLIPS 3

static int plain_letter(char letter)
{
	return letter == '_' ? '-' : tolower((unsigned char)letter);
}

static int differ(char left, char right)
{
	return plain_letter(left) != plain_letter(right);
}

/* A slip adds, drops or changes a letter, or swaps two neighbours. */
static size_t count_slips(const char *from, size_t from_length, const char *to, size_t to_length)
{
	unsigned char slips[COMPARED + 1][COMPARED + 1];

	for (size_t j = 0; j <= to_length; j++)
		slips[0][j] = j;
	for (size_t i = 1; i <= from_length; i++) {
		slips[i][0] = i;
		for (size_t j = 1; j <= to_length; j++) {
			int least = MIN(slips[i - 1][j], slips[i][j - 1]) + 1;

			least = MIN(least, slips[i - 1][j - 1] + differ(from[i - 1], to[j - 1]));
			if (i > 1 && j > 1 && !differ(from[i - 1], to[j - 2]) &&
			    !differ(from[i - 2], to[j - 1]))
				least = MIN(least, slips[i - 2][j - 2] + 1);
			slips[i][j] = least;
		}
	}
	return slips[from_length][to_length];
}

void lkp_nearest_consider(struct lkp_nearest *nearest, const char *name)
{
	const size_t typed = strnlen(nearest->wanted, COMPARED), length = strnlen(name, COMPARED);
	const size_t allowed = MIN(typed / LETTERS_A_SLIP, MAX_SLIPS);
	size_t distance = MAX(typed, length) - MIN(typed, length);

	if (distance <= allowed)
		distance = count_slips(nearest->wanted, typed, name, length);
	if (distance > allowed) {
		if (!allowed || strncasecmp(nearest->wanted, name, typed) != 0)
			return;
		/* A name that was cut short ranks behind every slip, and the shortest first. */
		distance = MAX_SLIPS + length;
	}
	if (*nearest->name && distance >= nearest->distance)
		return;
	nearest->distance = distance;
	snprintf(nearest->name, sizeof(nearest->name), "%s", name);
}
