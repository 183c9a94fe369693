// SPDX-License-Identifier: LGPL-2.1-or-later
#include <string.h>
#include <sys/param.h>

#include "error.h"
#include "sized.h"

#define DEFINE_SHAPE(name, first_size)                                              \
	const struct lkp_shape lkp_##name##_shape = { "kinperf_" #name, first_size, \
						      sizeof(struct kinperf_##name) }

DEFINE_SHAPE(event, KINPERF_FIRST_SIZE_EVENT);
DEFINE_SHAPE(info, KINPERF_FIRST_SIZE_INFO);
DEFINE_SHAPE(options, KINPERF_FIRST_SIZE_OPTIONS);
DEFINE_SHAPE(sample_parts, KINPERF_FIRST_SIZE_SAMPLE_PARTS);
DEFINE_SHAPE(status, KINPERF_FIRST_SIZE_STATUS);

static uint32_t size_of(const void *callers)
{
	return *(const uint32_t *)callers;
}

/* The result has the size @room. */
static void copy_resized(void *to, uint32_t room, const void *from, uint32_t size)
{
	const size_t common = MIN(room, size);

	memcpy(to, from, common);
	memset((char *)to + common, 0, room - common);
	*(uint32_t *)to = room;
}

int lkp_check_size(const struct lkp_shape *shape, const void *callers, struct kinperf_error *error)
{
	if (size_of(callers) >= shape->first_size)
		return 0;
	return lkp_fail(error, EINVAL, "a struct's size is %u; set it to sizeof(struct %s)",
			size_of(callers), shape->tag);
}

int lkp_copy_in(const struct lkp_shape *shape, void *own, const void *callers,
		struct kinperf_error *error)
{
	int result = lkp_check_size(shape, callers, error);

	if (result)
		return result;
	for (size_t i = shape->size; i < size_of(callers); i++)
		if (((const char *)callers)[i])
			return lkp_fail(
				error, E2BIG,
				"a field of struct %s is newer than libkinperf %s; update the library",
				shape->tag, KINPERF_VERSION);
	copy_resized(own, shape->size, callers, size_of(callers));
	return 0;
}

int lkp_copy_out(const struct lkp_shape *shape, void *callers, const void *own)
{
	if (size_of(callers) < shape->first_size)
		return -EINVAL;
	copy_resized(callers, size_of(callers), own, shape->size);
	return 0;
}
