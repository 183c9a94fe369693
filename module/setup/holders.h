/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_HOLDERS_H
#define KP_HOLDERS_H

#include <linux/mutex.h>

struct kinperf_holders;
struct kp_family;

/* A leaf. The counters of a family that has been added change only under it. */
extern struct mutex kp_holders_lock;

void kp_holders_add(struct kp_family *family);
void kp_holders_remove(struct kp_family *family);
bool kp_holds_most(const struct kp_family *asking);
int kp_list_holders(struct kinperf_holders *request);

#endif /* KP_HOLDERS_H */
