/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_PROBE_H
#define KP_PROBE_H

struct kp_family;

int kp_probes_get(const struct kp_family *family);
void kp_probes_put(const struct kp_family *family);

#endif /* KP_PROBE_H */
