/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_DEVICE_H
#define KP_DEVICE_H

int kp_device_init(void);
void kp_device_exit(void);

#endif /* KP_DEVICE_H */
