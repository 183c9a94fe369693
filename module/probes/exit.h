/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_EXIT_H
#define KP_EXIT_H

#include "base/compat.h"

struct kp_family;
struct kp_membership;

void kp_on_exit(void *data, KP_EXIT_PARAMETERS(task));
void kp_end_if_empty(struct kp_family *family);
void kp_end_empty_families(const struct kp_membership *membership);

#endif /* KP_EXIT_H */
