/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_HOTPLUG_H
#define KP_HOTPLUG_H

struct kp_family;

int kp_hotplug_init(void);
void kp_hotplug_exit(void);
void kp_hotplug_add(struct kp_family *family);
void kp_hotplug_remove(struct kp_family *family);

#endif /* KP_HOTPLUG_H */
