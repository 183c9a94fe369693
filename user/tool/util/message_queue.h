/* SPDX-License-Identifier: GPL-2.0 */
/* Lines on their way to stderr. Nobody who has something to say waits for its reader. */
#ifndef KINPERF_TOOL_UTIL_MESSAGE_QUEUE_H
#define KINPERF_TOOL_UTIL_MESSAGE_QUEUE_H

/* Write @line now if stderr takes it, and otherwise once it does. For any thread. */
void message_queue_put(const char *line);
/* Stall until every line has been written. */
void message_queue_flush(void);

#endif
