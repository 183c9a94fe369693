/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_EFFORT_H
#define KP_EFFORT_H

/*
 * Effort is a cautious estimate of instructions. One fault, timer run or overflow has interrupts
 * off, and users choose how many samples it owes. So it may spend only so much, and the samples
 * that are still due after that are counted as lost. The last one may overdraw.
 */
#define KP_EFFORT_ALLOWED 130000

/* Spent on a family whether or not a sample is written: a fold, and seeing what is due. */
#define KP_EFFORT_FAMILY 150
#define KP_EFFORT_USAGE 120
#define KP_EFFORT_EVENT 7
#define KP_EFFORT_SOURCE 50
#define KP_EFFORT_SAMPLED_EVENT 70

#define KP_EFFORT_RECORD 400
#define KP_EFFORT_WORD 6 /* that is copied, or added to a sum */
#define KP_EFFORT_SLOT 30 /* from which a view's value and times are added up */
#define KP_EFFORT_USER_FRAME 120
#define KP_EFFORT_KERNEL_FRAME 800
#define KP_EFFORT_INTERRUPTED_REGS (8 * KP_EFFORT_KERNEL_FRAME)

#endif /* KP_EFFORT_H */
