// SPDX-License-Identifier: GPL-2.0
/* A library whose one function, PLACE, makes page faults. */
#include "place.h"

#include "../pages.h"

__attribute__((flatten)) void PLACE(size_t pages)
{
	touch_pages(pages);
}
