// SPDX-License-Identifier: GPL-2.0
/*
 * Copies structs that begin with their size from and to callers, who may have been built with an
 * older or a newer header. Process context only.
 */
#include <linux/uaccess.h>

#include "base/sized.h"

/* Fields that the caller lacks become zero. The size in @request stays the caller's. */
int kp_sized_copy_in(void *request, size_t first_size, size_t size, const void __user *callers)
{
	u32 callers_size;
	int err;

	if (get_user(callers_size, (const u32 __user *)callers))
		return -EFAULT;
	if (callers_size < first_size)
		return -EINVAL;
	if (callers_size > PAGE_SIZE)
		return -E2BIG;
	err = copy_struct_from_user(request, size, callers, callers_size);
	/* The copy fetched it a second time. */
	*(u32 *)request = callers_size;
	return err;
}

/* Writes the part of @reply that both sides know, and sets its size to say how much that is. */
int kp_sized_copy_out(void __user *callers, size_t callers_size, void *reply, size_t size)
{
	size = min(size, callers_size);
	*(u32 *)reply = size;
	return copy_to_user(callers, reply, size) ? -EFAULT : 0;
}
