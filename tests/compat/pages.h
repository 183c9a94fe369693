/* SPDX-License-Identifier: GPL-2.0 */
/* The oracle: touching a fresh page is exactly one page fault in user mode. */
#ifndef PAGES_H
#define PAGES_H

#include <stdbool.h>
#include <stdint.h>

#define NR_PAGES 100

char *fresh_pages(long count);
void touch_pages(char *pages, long count);
/* Whether @address is in the NR_PAGES at @pages. */
bool is_in_pages(uint64_t address, const char *pages);

#endif
