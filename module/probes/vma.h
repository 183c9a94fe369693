/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_VMA_H
#define KP_VMA_H

struct vm_area_struct;

void kp_on_mapping(struct vm_area_struct *vma);

#endif /* KP_VMA_H */
