/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_SPACE_H
#define KP_SPACE_H

#include "base/compat.h"
#include "state/account.h"

int kp_spaces_start(unsigned int nr_buckets);
void kp_spaces_stop(void);
void kp_on_resize(void *data, KP_RSS_PARAMETERS(mm));

/* With interrupts off, and under the member's bucket's lock if it is in the table. */
void kp_space_join(struct kp_account *account, const struct task_struct *task);
void kp_space_leave(struct kp_account *account);
void kp_space_read(const struct kp_account *account, u64 *rss, u64 *peak);

#endif /* KP_SPACE_H */
