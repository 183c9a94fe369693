// SPDX-License-Identifier: GPL-2.0
#include "breeder.h"

#include <sched.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "random.h"
#include "user.h"
#include "workload.h"

#define THREAD (CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD)

struct breeder_orders {
	long births;
	long goal;
};

static int end_at_once(void *unused)
{
	return 0;
}

static int touch_and_end(void *unused)
{
	touch_pages(1);
	return 0;
}

/* CLONE_VFORK holds the creator until the thread has left the stack, so one stack serves all. */
static void create_thread(int (*function)(void *))
{
	static char stack[64 * 1024] __attribute__((aligned(16)));

	must(clone(function, stack + sizeof(stack), THREAD | CLONE_VFORK, NULL) > 0);
}

static int run_true(void *unused)
{
	execl("/bin/true", "true", NULL);
	_exit(1);
}

/* Returns the number of births. */
static int create_process(void)
{
	int fate = random_below(8);
	pid_t pid = fork_tied();

	if (!pid) {
		touch_pages(3);
		if (fate == 0)
			run_true(NULL);
		create_thread(fate == 1 ? run_true : touch_and_end);
		if (fate == 2)
			raise(SIGKILL);
		_exit(0);
	}
	must(waitpid(pid, NULL, 0) == pid);
	return fate == 0 ? 1 : 2;
}

/* A birth on another CPU races more, but under emulation it costs several on the creator's own. */
static void choose_cpus(void)
{
	if (one_in(8))
		allow_all_cpus();
	else
		move_to_cpu(online_cpu(random_below(CPU_SETSIZE)));
}

/* Nearly all are bare threads, which cost the least. */
static void breed(struct breeder_orders *orders)
{
	const long process_odds = scaled(20, 1000);

	while (orders->births < load(orders->goal)) {
		int births = 1;

		if (one_in(process_odds))
			choose_cpus();
		if (one_in(process_odds))
			births = create_process();
		else
			create_thread(one_in(process_odds / 20 + 1) ? touch_and_end : end_at_once);
		store(orders->births, orders->births + births);
	}
}

struct breeder breeder_start(__u64 seed)
{
	struct breeder breeder = { .orders = shared_memory(sizeof(*breeder.orders)) };

	if (user_child_fork(&breeder.child, USER)) {
		random_seed(seed);
		for (;;) {
			breed(breeder.orders);
			child_pause();
		}
	}
	return breeder;
}

void breeder_run(const struct breeder *breeder, long births)
{
	store(breeder->orders->goal, breeder_births(breeder) + births);
	child_release(&breeder->child);
}

bool breeder_is_done(const struct breeder *breeder)
{
	return breeder_births(breeder) >= load(breeder->orders->goal);
}

void breeder_rest(const struct breeder *breeder)
{
	store(breeder->orders->goal, 0);
	child_await_pause(&breeder->child);
	must(eventually(read_number("Threads:", "/proc/%d/status", breeder->child.pid) == 1));
}

long breeder_births(const struct breeder *breeder)
{
	return load(breeder->orders->births);
}
