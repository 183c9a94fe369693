// SPDX-License-Identifier: LGPL-2.1-or-later
#include <string.h>

#include "error.h"
#include "sized.h"

static uint32_t size_of(const void *callers)
{
	return *(const uint32_t *)callers;
}

int lkp_check_size(const void *callers, size_t size, const char *name, struct kinperf_error *error)
{
	if (size_of(callers) >= size)
		return 0;
	return lkp_fail(error, EINVAL, "a struct's size is %u; set it to sizeof(struct %s)",
			size_of(callers), name);
}

int lkp_copy_in(void *copy, size_t size, const void *callers, const char *name,
		struct kinperf_error *error)
{
	int result = lkp_check_size(callers, size, name, error);

	if (result)
		return result;
	for (size_t i = size; i < size_of(callers); i++)
		if (((const char *)callers)[i])
			return lkp_fail(
				error, E2BIG,
				"a field of struct %s is newer than libkinperf %s; update the library",
				name, KINPERF_VERSION);
	memcpy(copy, callers, size);
	*(uint32_t *)copy = size;
	return 0;
}

int lkp_copy_out(void *callers, const void *known, size_t size)
{
	uint32_t room = size_of(callers);

	if (room < size)
		return -EINVAL;
	memcpy(callers, known, size);
	memset((char *)callers + size, 0, room - size);
	*(uint32_t *)callers = room;
	return 0;
}
