/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_VMA_H
#define KP_VMA_H

int kp_vma_start(void);
int kp_vma_stop(void);
void kp_vma_exit(void);

#endif /* KP_VMA_H */
