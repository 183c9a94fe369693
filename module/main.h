/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_MAIN_H
#define KP_MAIN_H

#include <linux/types.h>

/* Runs all deferred work. Flushing it frees what closed families still hold. */
extern struct workqueue_struct *kp_workqueue;

int kp_copy_request(void *request, size_t size, const void __user *argument);
int kp_copy_reply(void __user *argument, void *reply, size_t size);

#endif /* KP_MAIN_H */
