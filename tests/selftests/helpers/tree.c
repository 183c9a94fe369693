// SPDX-License-Identifier: GPL-2.0
#include "tree.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define SHORT_LIVES (TREE_TASKS - 8)
#define TWIN_REST_MS 20

static void (*tree_work)(void);

static void *work_in_thread(void *unused)
{
	tree_work();
	return NULL;
}

static int work_and_exec(void *unused)
{
	tree_work();
	execl("/bin/true", "true", NULL);
	_exit(1);
}

static void *exec_from_thread(void *unused)
{
	_exit(work_and_exec(NULL));
}

static void leave_orphan(void)
{
	const pid_t parent = getpid(), pid = fork();

	must(pid >= 0);
	if (pid)
		return;
	must(eventually(getppid() != parent));
	tree_work();
	_exit(0);
}

static void grow(void)
{
	static char stack[256 * 1024] __attribute__((aligned(16)));
	const pthread_t threads[] = { thread_start(work_in_thread, NULL),
				      thread_start(work_in_thread, NULL) };
	pid_t pid;

	tree_work();
	thread_join(threads[0]);
	thread_join(threads[1]);
	reap(clone(work_and_exec, stack + sizeof(stack), CLONE_VM | CLONE_VFORK | SIGCHLD, NULL));

	pid = fork_tied();
	if (!pid)
		work_and_exec(NULL);
	reap(pid);

	pid = fork_tied();
	if (!pid) {
		tree_work();
		thread_join(thread_start(exec_from_thread, NULL));
	}
	reap(pid);

	for (int i = 0; i < SHORT_LIVES; i++) {
		pid = fork_tied();
		if (!pid) {
			tree_work();
			_exit(0);
		}
		reap(pid);
	}
	leave_orphan();
}

static struct child start_root(void)
{
	struct child root;

	must(!prctl(PR_SET_CHILD_SUBREAPER, 1));
	if (child_fork(&root)) {
		grow();
		_exit(0);
	}
	must(!setpgid(root.pid, root.pid));
	return root;
}

struct child tree_start(void (*work)(void))
{
	tree_work = work;
	if (!fork_tied()) {
		for (;;) {
			const struct child root = start_root();

			tree_run(&root);
			close(root.gate);
			close(root.news);
			sleep_ms(TWIN_REST_MS);
		}
	}
	return start_root();
}

pid_t tree_next_zombie(const struct child *root)
{
	siginfo_t info = {};

	must(!TEMP_FAILURE_RETRY(waitid(P_PGID, root->pid, &info, WEXITED | WNOWAIT)) ||
	     errno == ECHILD);
	return info.si_pid;
}

void tree_run(const struct child *root)
{
	child_release(root);
	for (pid_t pid; (pid = tree_next_zombie(root));)
		reap(pid);
}
