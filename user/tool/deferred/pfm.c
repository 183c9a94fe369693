// SPDX-License-Identifier: GPL-2.0
/* libpfm4, which the library asks only about names that it does not know itself. */
#include <perfmon/pfmlib.h>

#include "deferred.h"

#define LIBRARY "libpfm.so.4"

pfm_err_t pfm_initialize(void)
{
	return REAL(pfm_initialize)();
}

const char *pfm_strerror(int code)
{
	return REAL(pfm_strerror)(code);
}

pfm_err_t pfm_get_pmu_info(pfm_pmu_t pmu, pfm_pmu_info_t *output)
{
	return REAL(pfm_get_pmu_info)(pmu, output);
}

int pfm_get_event_next(int idx)
{
	return REAL(pfm_get_event_next)(idx);
}

int pfm_find_event(const char *str)
{
	return REAL(pfm_find_event)(str);
}

pfm_err_t pfm_get_event_info(int idx, pfm_os_t os, pfm_event_info_t *output)
{
	return REAL(pfm_get_event_info)(idx, os, output);
}

pfm_err_t pfm_get_event_attr_info(int eidx, int aidx, pfm_os_t os, pfm_event_attr_info_t *output)
{
	return REAL(pfm_get_event_attr_info)(eidx, aidx, os, output);
}

pfm_err_t pfm_get_os_event_encoding(const char *str, int dfl_plm, pfm_os_t os, void *args)
{
	return REAL(pfm_get_os_event_encoding)(str, dfl_plm, os, args);
}
