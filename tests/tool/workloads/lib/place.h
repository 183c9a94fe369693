/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KINPERF_TESTS_PLACE_H
#define KINPERF_TESTS_PLACE_H

#include <stddef.h>

/* The other library's function is found by dlsym(). */
void in_linked_library(size_t pages);

#endif
