// SPDX-License-Identifier: GPL-2.0
/*
 * The move probe, which hears of a task or a whole process that has changed cgroup, and the worker
 * behind it. The probe turns interrupts off, so it cannot visit a process's threads. Instead each
 * is settled by whichever comes first: an interrupt if it is running, the switch to it, or the
 * worker. Once the worker has been to them all, switches stop looking.
 */
#include <linux/delay.h>
#include <linux/pid_namespace.h>
#include <linux/sched/isolation.h>
#include <linux/sched/signal.h>

#include "base/compat.h"
#include "base/queue.h"
#include "probes/move.h"
#include "probes/settle.h"
#include "state/cgroup.h"
#include "state/cpu.h"
#include "state/membership.h"

#define MAX_QUEUED_MOVES 256
/* The probe looks for the CPUs of this many threads. */
#define MAX_THREADS_IN_PROBE 64
/* In one run of the worker. On PREEMPT_RT each wait lets a reserve be filled again. */
#define MAX_WAITS_FOR_MEMORY 100

struct move {
	struct task_struct *task; /* with a reference */
	u64 time;
	bool has_threads;
};

/* One run of the worker. */
struct visit {
	u64 moved_at; /* a task that started later has found its cgroup at its birth */
	unsigned int waits_left;
};

/* A task is in it once at most, so the worker's run is no longer than a visit to every task. */
struct move_queue {
	unsigned int nr_moves;
	bool has_overflowed;
	struct move moves[MAX_QUEUED_MOVES];
};

/* Covers the queue that is filling, and kp_moves.last_queued. The worker has the other. A leaf. */
static DEFINE_RAW_SPINLOCK(moves_lock);
static struct move_queue move_queues[2];
static unsigned int filling;

static DECLARE_WAIT_QUEUE_HEAD(settle_waiters);
static DEFINE_PER_CPU_ALIGNED(call_single_data_t, settle_calls);

static void settle_here(void *unused)
{
	/* The switch is over, so from here on the task itself shows that it is running. */
	__this_cpu_write(kp_cpus.incoming, NULL);
	kp_settle_current(kp_unless_in_exec(current), KP_ARRIVAL_UNKNOWN);
}

/* Clears *@wanted if that task is the one here, and has been judged. */
static void settle_for_worker(void *wanted)
{
	const struct task_struct **task = wanted;

	settle_here(NULL);
	if (*task == kp_unless_in_exec(current))
		*task = NULL;
}

static void settle_after_switch(struct irq_work *interrupt)
{
	settle_here(NULL);
}

/* If the lock is taken, an exec is under way, and its probe will settle the task. */
static int try_from_worker(struct task_struct *task, struct kp_settle_try *try)
{
	struct rw_semaphore *exec_lock = &task->signal->exec_update_lock;
	int err;

	try->may_judge = down_read_trylock(exec_lock);
	task_lock(task);
	local_irq_disable();
	err = kp_settle_other(task, try);
	local_irq_enable();
	task_unlock(task);
	if (try->may_judge)
		up_read(exec_lock);
	return err;
}

static void settle_from_worker(struct task_struct *task, struct visit *visit)
{
	const struct task_struct *wanted = task;
	struct kp_settle_try try = {};
	int err;

	if (task->start_time > visit->moved_at)
		return;
	do {
		try.may_lose = !visit->waits_left;
		err = try_from_worker(task, &try);
		if (err == -ENOMEM) {
			--visit->waits_left;
			usleep_range(500, 1000);
		} else if (err) {
			/* The last interrupt did not help, as when the task is in an exec. */
			if (try.has_interrupted)
				usleep_range(50, 200);
			smp_call_function_single(task_cpu(task), settle_for_worker, &wanted, true);
			try.has_interrupted = true;
		}
		cond_resched();
	} while (err && wanted);
}

/* Returns false if the thread in hand went away, and with it the way to the rest. */
static bool settle_threads(struct task_struct *process, struct visit *visit)
{
	struct task_struct *task;
	bool has_place = true;

	rcu_read_lock();
	for_each_thread(process, task) {
		get_task_struct(task);
		rcu_read_unlock();
		settle_from_worker(task, visit);
		rcu_read_lock();
		has_place = pid_alive(task);
		put_task_struct(task);
		if (!has_place)
			break;
	}
	rcu_read_unlock();
	return has_place;
}

/* By number, which no exit can disturb. */
static void settle_every_task(struct visit *visit)
{
	visit->moved_at = ktime_get_ns();
	for (int number = 1;; number++) {
		struct task_struct *task;
		struct pid *pid;

		rcu_read_lock();
		pid = find_ge_pid(number, &init_pid_ns);
		number = pid_nr(pid);
		task = get_pid_task(pid, PIDTYPE_PID);
		rcu_read_unlock();
		if (!number)
			return;
		if (!task)
			continue;
		settle_from_worker(task, visit);
		put_task_struct(task);
	}
}

static bool settle_move(const struct move *move, struct visit *visit)
{
	visit->moved_at = move->time;
	if (move->has_threads)
		return settle_threads(move->task, visit);
	settle_from_worker(move->task, visit);
	return true;
}

static void settle_moves(struct work_struct *work)
{
	struct visit visit = { .waits_left = MAX_WAITS_FOR_MEMORY };
	unsigned long last_queued;
	struct move_queue *queue;
	bool must_visit_all;

	raw_spin_lock_irq(&moves_lock);
	last_queued = kp_moves.last_queued;
	queue = &move_queues[filling];
	filling = !filling;
	raw_spin_unlock_irq(&moves_lock);

	must_visit_all = queue->has_overflowed;
	for (unsigned int i = 0; i < queue->nr_moves; i++) {
		must_visit_all = must_visit_all || !settle_move(&queue->moves[i], &visit);
		put_task_struct(queue->moves[i].task);
	}
	queue->nr_moves = 0;
	queue->has_overflowed = false;
	if (must_visit_all)
		settle_every_task(&visit);
	/* Pairs with kp_has_unsettled_moves() and kp_moves_wait(). */
	smp_store_release(&kp_moves.last_settled, last_queued);
	wake_up_all(&settle_waiters);
}

static DECLARE_WORK(settle_work, settle_moves);

/* NULL if the queue is full. */
static struct move *find_or_add_move(struct move_queue *queue, struct task_struct *task)
{
	for (unsigned int i = 0; i < queue->nr_moves; i++) {
		if (queue->moves[i].task == task)
			return &queue->moves[i];
	}
	if (queue->nr_moves == MAX_QUEUED_MOVES)
		return NULL;
	queue->moves[queue->nr_moves] = (struct move){ .task = get_task_struct(task) };
	return &queue->moves[queue->nr_moves++];
}

static void queue_move(struct task_struct *task, bool has_threads)
{
	struct move *move;

	raw_spin_lock(&moves_lock);
	move = find_or_add_move(&move_queues[filling], task);
	if (move) {
		move->time = ktime_get_ns();
		move->has_threads |= has_threads;
	} else {
		move_queues[filling].has_overflowed = true;
	}
	WRITE_ONCE(kp_moves.last_queued, kp_moves.last_queued + 1);
	raw_spin_unlock(&moves_lock);
	/* Pairs with the barrier in __schedule(): a switch sees the move, or we see the task queued. */
	smp_mb();
	queue_work(kp_queues[KP_QUEUE_PROMPT], &settle_work);
}

/* cgroup_mutex keeps other movers off the call. If it is still on its way, that one will do. */
static void interrupt_to_settle(unsigned int cpu)
{
	if (cpu != smp_processor_id())
		smp_call_function_single_async(cpu, per_cpu_ptr(&settle_calls, cpu));
}

static void interrupt_if_runnable(const struct task_struct *task)
{
	if (READ_ONCE(task->on_rq))
		interrupt_to_settle(task_cpu(task));
}

/* The mover keeps the process from gaining threads. The worker finds those on isolated CPUs. */
static void interrupt_threads(struct task_struct *process, unsigned int nr_threads)
{
	struct task_struct *thread;
	unsigned int cpu;

	if (nr_threads > MAX_THREADS_IN_PROBE) {
		for_each_cpu_and(cpu, cpu_online_mask, housekeeping_cpumask(HK_TYPE_DOMAIN))
			interrupt_to_settle(cpu);
		return;
	}
	rcu_read_lock();
	for_each_thread(process, thread)
		interrupt_if_runnable(thread);
	rcu_read_unlock();
}

static void follow_move(struct task_struct *task, unsigned int nr_tasks)
{
	kp_count_denied_move(task, nr_tasks);
	if (task == current && nr_tasks == 1) {
		kp_settle_current(current, KP_ARRIVAL_MOVE);
		return;
	}
	if (same_thread_group(task, current))
		settle_here(NULL);

	queue_move(task, nr_tasks > 1);
	if (nr_tasks > 1)
		interrupt_threads(task, nr_tasks);
	else
		interrupt_if_runnable(task);
}

/* In the mover, after the move. One in a hierarchy of version 1 leaves nothing to settle. */
void kp_on_move(void *data, struct cgroup *cgroup, const char *path, struct task_struct *task,
		bool is_whole_process)
{
	unsigned long flags;

	local_irq_save(flags);
	if (kp_has_cgroup_targets() && kp_is_cgroup2(cgroup))
		follow_move(task, is_whole_process ? get_nr_threads(task) : 1);
	local_irq_restore(flags);
}

static bool is_settled(unsigned long move)
{
	/* Pairs with settle_moves(). */
	const unsigned long last_settled = smp_load_acquire(&kp_moves.last_settled);

	return (long)(last_settled - move) >= 0;
}

/* Until every move that came before this call is settled. Process context only. */
int kp_moves_wait(void)
{
	const unsigned long last = READ_ONCE(kp_moves.last_queued);

	return wait_event_killable(settle_waiters, is_settled(last)) ? -EINTR : 0;
}

void kp_moves_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		INIT_CSD(per_cpu_ptr(&settle_calls, cpu), settle_here, NULL);
		/* Otherwise PREEMPT_RT runs it in a thread, and current is another task. */
		per_cpu_ptr(&kp_cpus, cpu)->after_switch = IRQ_WORK_INIT_HARD(settle_after_switch);
	}
}

/* Before the probe is registered. */
int kp_moves_start(void)
{
	const int err = kp_memberships_start_pool();

	if (!err)
		static_branch_enable(&kp_follows_moves);
	return err;
}

/* When no cgroup is a target, and the probe is not running any more. */
void kp_moves_stop(void)
{
	unsigned int cpu;

	flush_work(&settle_work);
	static_branch_disable(&kp_follows_moves);
	/* Each CPU takes up its waiting calls with this one, and keeps interrupts off for them all. */
	kick_all_cpus_sync();
	synchronize_rcu_expedited();
	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu_ptr(&kp_cpus, cpu)->after_switch);
	kp_memberships_stop_pool();
}
