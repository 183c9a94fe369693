// SPDX-License-Identifier: GPL-2.0
/* Exits with 0 if this machine's clock counts instructions. */
#include "../../selftests/helpers/icount.h"

int main(void)
{
	return !clock_counts_instructions();
}
