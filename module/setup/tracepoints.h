/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_TRACEPOINTS_H
#define KP_TRACEPOINTS_H

struct kp_probe {
	const char *name;
	void *function;
	struct tracepoint *tracepoint;
};

/* Each list ends in an empty entry. */
extern struct kp_probe kp_task_probes[], kp_fault_probes[], kp_move_probes[];
extern struct kp_probe kp_entry_probes[], kp_return_probes[], kp_wait_probes[], kp_space_probes[];

int kp_register_probes(struct kp_probe *probes);
void kp_unregister_probes(const struct kp_probe *probes);

#endif /* KP_TRACEPOINTS_H */
