/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_SIZED_H
#define KP_SIZED_H

#include <linux/kernel.h>
#include <linux/minmax.h>
#include <linux/types.h>

int kp_sized_copy_in(void *request, size_t first_size, size_t size, const void __user *callers);
int kp_sized_copy_out(void __user *callers, size_t callers_size, void *reply, size_t size);

/* How much of a struct goes to a caller who gave only a buffer, with @room for at least the first. */
static inline size_t kp_sized_fit(size_t room, size_t first_size, size_t size)
{
	return clamp_t(size_t, ALIGN_DOWN(room, sizeof(u64)), first_size, size);
}

#endif /* KP_SIZED_H */
