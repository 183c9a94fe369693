/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_DISMISSAL_H
#define KP_DISMISSAL_H

struct list_head;

void kp_dismiss(struct list_head *batch, bool is_urgent);

#endif /* KP_DISMISSAL_H */
