/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_RING_MAPPING_H
#define KP_RING_MAPPING_H

struct kp_view;
struct vm_area_struct;

int kp_view_map(struct kp_view *view, struct vm_area_struct *vma);
int kp_view_redirect(struct kp_view *view, struct kp_view *owner);

#endif /* KP_RING_MAPPING_H */
