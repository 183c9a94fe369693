/* SPDX-License-Identifier: GPL-2.0 */
/* The course of one run: its deadlines, its COMMAND, and when it is over. Nothing here may stall. */
#ifndef KINPERF_TOOL_RUN_COURSE_H
#define KINPERF_TOOL_RUN_COURSE_H

#include <poll.h>

#include "run.h"

#define COURSE_NR_SOURCES 3

/* What the main thread has to act on. */
enum run_news {
	NEWS_ATTACHED = 1 << 0,
	NEWS_FAILURE = 1 << 1,
	NEWS_RESIZED = 1 << 2,
	NEWS_OVER = 1 << 3, /* the run's outcome is filled in, and the course has let go of it */
};

/* All zeros between runs. */
struct course {
	struct run *run;
	pid_t command_pid; /* 0 if there is none, or no longer */
	bool launched;
	bool has_reaped; /* since the last step */
	bool family_ended;
	bool leaving;
	bool held; /* by the guard */
	uint64_t enable_at, guard_at, timeout_at, give_up_at;
};

/* For a run whose target is attached. Its time starts now. */
void course_begin(struct course *course, struct run *run);
/* Start its COMMAND, if it has one, and set run->began. It cannot be over before this. */
void course_launch(struct course *course);
void course_obey(struct course *course, enum run_verdict verdict);
/* At SIGCHLD. */
void course_reap(struct course *course);

/* Fill in what to poll. Returns when to call course_step() at the latest. */
uint64_t course_sources(const struct course *course, struct pollfd sources[COURSE_NR_SOURCES]);
/* Act on what the poll found and on the deadlines. Returns NEWS_*. */
unsigned int course_step(struct course *course, const struct pollfd sources[COURSE_NR_SOURCES]);

#endif
