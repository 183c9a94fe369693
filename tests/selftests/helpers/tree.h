/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One piece of work, done by every kind of task: threads, a vfork's child, processes that exec from
 * their leader and from another thread, an orphan, and processes that live for a moment.
 */
#ifndef HELPERS_TREE_H
#define HELPERS_TREE_H

#include "child.h"

/* The tasks of a tree, with its root. Each does the work once. */
#define TREE_TASKS 16

/*
 * The root is at its gate, and leads a process group. The caller inherits the tree's orphan. An
 * outsider grows the same tree over and over, until the caller ends.
 */
struct child tree_start(void (*work)(void));
/* The next of the released tree's processes to end as the caller's child, unreaped; then 0. */
pid_t tree_next_zombie(const struct child *root);
/* Releases it, and reaps all that it leaves. */
void tree_run(const struct child *root);

#endif
