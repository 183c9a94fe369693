/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Declining late. Native perf takes no backend fd as a group's leader or a ring's owner, so served
 * events that a native one needs are reopened natively under the same numbers, while they are unused.
 */
#ifndef LKP_BACKEND_REOPEN_H
#define LKP_BACKEND_REOPEN_H

#include <stdint.h>

#include "request.h"

/* @device is an fd of /dev/kinperf. Returns 0 for an fd that is not the backend's. */
uint64_t lkp_backend_id(int device, int fd);

/* Each event that is opened goes to one of these two. @leader_id is 0 for a leader. */
void lkp_note_served(int fd, const struct lkp_request *request, uint64_t id, uint64_t leader_id);
void lkp_note_native(int fd, const struct lkp_request *request);

/* Whether a native event that can write records is open, with which it could share a ring. */
bool lkp_has_native_partner(const struct lkp_request *request);

/*
 * Reopen the group that the request's group_fd leads, and open the request in it. Returns its fd,
 * which is close-on-exec. After a negative errno the group is as it was.
 */
int lkp_reopen_with_sibling(const struct lkp_policy *policy, int device,
			    const struct lkp_request *request);
/* Reopen what could share a ring with the latest native events. Returns 0 or -EMFILE. */
int lkp_reopen_partners(const struct lkp_policy *policy);

#endif
