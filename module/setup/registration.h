/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_REGISTRATION_H
#define KP_REGISTRATION_H

struct kp_family;

void kp_probes_init(void);
void kp_probes_exit(void);
int kp_probes_get(const struct kp_family *family);
int kp_probes_get_moves(void);
int kp_probes_get_faults(struct kp_family *family);
int kp_probes_get_mappings(struct kp_family *family);
void kp_probes_put(const struct kp_family *family);

#endif /* KP_REGISTRATION_H */
