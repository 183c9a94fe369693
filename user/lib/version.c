// SPDX-License-Identifier: LGPL-2.1-or-later
#include "libkinperf.h"

const char *kinperf_version(void)
{
	return KINPERF_VERSION;
}
