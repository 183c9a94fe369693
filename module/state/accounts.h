/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_ACCOUNTS_H
#define KP_ACCOUNTS_H

#include "state/account.h"
#include "state/membership.h"

int kp_accounts_start(struct kp_family *family);
void kp_accounts_stop(struct kp_family *family);

void kp_account_add(struct kp_account *account, struct kp_account __rcu **list,
		    struct kp_family *family);
void kp_account_open(struct kp_account *account, struct task_struct *task);
bool kp_accounts_add_new(struct kp_account __rcu **list, const struct kp_membership *membership,
			 struct task_struct *task);
bool kp_accounts_take(struct kp_account **taken, const struct kp_membership *from,
		      const struct kp_membership *to);
void kp_accounts_add_taken(struct kp_account __rcu **list, struct kp_account **taken);

u64 kp_account_read(struct kp_account *account, u64 *values);

void kp_accounts_unlink_dismissed(struct kp_account __rcu **list, struct kp_spares *unlinked);
void kp_account_drop(struct kp_account __rcu **list, const struct kp_family *family,
		     struct kp_account **dropped);
void kp_accounts_free(struct kp_account *account);

#endif /* KP_ACCOUNTS_H */
