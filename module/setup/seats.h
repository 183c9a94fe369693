/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_SEATS_H
#define KP_SEATS_H

#include <linux/rwsem.h>

#include "state/counter.h"

/* A CPU's dealer holds it for reading, and changes only that CPU. Anybody else holds it for writing. */
extern struct rw_semaphore kp_seats_lock;

/* All of these need the lock. */
void kp_trial_begin(unsigned int cpu);
void kp_trial_end(unsigned int cpu);
void kp_seat(struct kp_counter_cpu *state, struct perf_event *event);
void kp_unseat(struct kp_counter_cpu *state);
void kp_seat_forget(struct kp_counter_cpu *state);
int kp_seat_steady(struct kp_counter_cpu *state, struct perf_event *event);

bool kp_seats_all_run(unsigned int cpu);
bool kp_seats_have_turn_taker(unsigned int cpu);
void kp_seats_undo(unsigned int cpu, unsigned int nr_newest);
void kp_unseat_turn_takers(unsigned int cpu);
void kp_unseat_evicted(unsigned int cpu);

#endif /* KP_SEATS_H */
