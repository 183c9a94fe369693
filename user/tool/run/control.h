/* SPDX-License-Identifier: GPL-2.0 */
/* perf's --control protocol, with which a program marks the regions to measure. */
#ifndef KINPERF_TOOL_RUN_CONTROL_H
#define KINPERF_TOOL_RUN_CONTROL_H

enum control_command {
	CONTROL_NONE, /* no whole command is waiting */
	CONTROL_ENABLE,
	CONTROL_DISABLE,
	CONTROL_STOP,
	CONTROL_PING,
};

struct control;

/* From "fifo:CTL[,ACK]" or "fd:CTL[,ACK]". Dies if they cannot be used. */
struct control *control_open(const char *spec);
/* Accepts NULL. */
void control_close(struct control *control);
/* For poll(); -1 once the last writer has gone. */
int control_fd(const struct control *control);
/* Never blocks. Answer each command with control_ack() once it is in effect. */
enum control_command control_next(struct control *control);
void control_ack(struct control *control);

#endif
