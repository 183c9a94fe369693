/* SPDX-License-Identifier: GPL-2.0 */
/* Resident memory of a known size. */
#ifndef HELPERS_HOLDER_H
#define HELPERS_HOLDER_H

#include "child.h"

#define MB (1ULL << 20)

/* Maps so many bytes, and faults each page in. */
char *hold(__u64 size);
/* A gated child that takes so many bytes at one step, and gives them back at the next. */
struct child holder_start(__u64 size);

#endif
