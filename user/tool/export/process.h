/* SPDX-License-Identifier: GPL-2.0 */
/* One process as /proc shows it, and attaching it with no risk of taking another of its pid. */
#ifndef KINPERF_TOOL_EXPORT_PROCESS_H
#define KINPERF_TOOL_EXPORT_PROCESS_H

#include "util/proc.h"

#include "finding.h"

struct process {
	pid_t pid;
	struct proc_stat stat;
};

enum attach_outcome {
	ATTACH_DONE,
	ATTACH_GONE, /* the process has exited */
	ATTACH_TOO_LATE, /* the family has ended, so try again with the next one */
	ATTACH_FAILED, /* with an error in the finding */
};

/* Fill in the rest from @process->pid. False if there is no such process. */
bool process_read(struct process *process);
/* Whether that errno of process_read() is a shortage here, and says nothing of the process. */
bool process_is_unreadable(int error);
/* Whether its effective user is @user. */
bool process_is_of(const struct process *process, uid_t user);
enum attach_outcome process_attach(const struct process *process, enum kinperf_scope scope,
				   struct kinperf_family *family, struct finding *finding);

#endif
