/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_SEATS_H
#define KP_SEATS_H

#include <linux/rwsem.h>

#include "state/counter.h"

/* A CPU's dealer holds it for reading, and changes only that CPU. Anybody else holds it for writing. */
extern struct rw_semaphore kp_seats_lock;

bool kp_seats_have(unsigned int cpu, enum kinperf_claim claim);

/* All of these need the lock. */
void kp_trial_begin(unsigned int cpu);
void kp_trial_end(unsigned int cpu);
void kp_seat(struct kp_counter_cpu *state, struct perf_event *event);
void kp_unseat(struct kp_counter_cpu *state);
int kp_seat_steady(struct kp_counter_cpu *state, struct perf_event *event);

bool kp_seats_all_run(unsigned int cpu);
void kp_seats_undo(unsigned int cpu, unsigned int nr_newest);
void kp_unseat_turn_takers(unsigned int cpu);
void kp_seats_tidy(unsigned int cpu);

#endif /* KP_SEATS_H */
