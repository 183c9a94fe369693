/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_READ_H
#define KP_READ_H

#include <linux/types.h>

struct kp_family;

ssize_t kp_read(const struct kp_family *family, char __user *buffer, size_t room);

#endif /* KP_READ_H */
