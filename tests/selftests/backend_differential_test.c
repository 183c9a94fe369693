// SPDX-License-Identifier: GPL-2.0
/* The same random opens, ioctls, reads, dups and closes on both sides, around one tree's forks and execs. */
#include <sched.h>

#include "helpers/test.h"
#include "helpers/random.h"
#include "helpers/view.h"

#define ACTOR_VARIABLE "KINPERF_IS_ACTOR"
#define MAX_PAIRS 40
#define STEPS 150

/* The actor keeps these through its execs. The lodger is a child of it that stays for a while. */
enum {
	ACTORS_ORDERS = 500,
	LODGERS_ORDERS,
	ANSWERS
};

enum order {
	WORK,
	FORK,
	THREAD,
	EXEC,
	TAKE_LODGER,
	REAP_LODGER,
	LEAVE
};

/* One event on both sides. */
struct pair {
	int fd[NR_SIDES];
	struct perf_event_attr attr;
	int cpu;
	struct pair *leader; /* NULL once it is closed */
	bool lost_its_leader;
	__u64 kept; /* by native perf at the last RESET, for children that had exited */
};

static struct pair pairs[MAX_PAIRS];
static int nr_pairs, orders_to_actor, orders_to_lodger, answers, compared, refused;
static pid_t actor, lodger;

static void *work(void *unused)
{
	touch_pages(7);
	call_getppid(3);
	nap(1);
	return NULL;
}

static void answer(void)
{
	must(write(ANSWERS, &(pid_t){ getpid() }, sizeof(pid_t)) == sizeof(pid_t));
}

static void obey(int orders)
{
	char order;

	for (answer(); read(orders, &order, 1) == 1 && order != LEAVE;) {
		if (order == EXEC) {
			execl("/proc/self/exe", "actor", NULL);
			_exit(1);
		}
		if (order == TAKE_LODGER) {
			if (fork_tied())
				continue;
			orders = LODGERS_ORDERS;
		} else if (order == THREAD) {
			thread_join(thread_start(work, NULL));
		} else if (order == FORK && !fork_tied()) {
			work(NULL);
			_exit(0);
		} else if (order == FORK || order == REAP_LODGER) {
			must(wait(NULL) > 0);
		} else {
			work(NULL);
		}
		answer();
	}
	_exit(0);
}

static __attribute__((constructor)) void go_on_after_exec(void)
{
	if (getenv(ACTOR_VARIABLE))
		obey(ACTORS_ORDERS);
}

/* Returns who answered, once both are asleep and their threads are gone. */
static pid_t await_answer(void)
{
	pid_t who;

	must(read(answers, &who, sizeof(who)) == sizeof(who));
	must(eventually(read_number("\nThreads:", "/proc/%d/status", who) == 1));
	await_asleep(who);
	await_asleep(actor);
	return who;
}

static pid_t give_order(int to, enum order order)
{
	must(write(to, &(char){ order }, 1) == 1);
	return await_answer();
}

static int pipe_at(int fd, int end)
{
	int ends[2];

	must(!pipe2(ends, O_CLOEXEC) && dup2(ends[end], fd) == fd && !close(ends[end]));
	return ends[!end];
}

static void start_actor(void)
{
	actor = fork_tied();
	if (!actor) {
		must(!setenv(ACTOR_VARIABLE, "1", 1));
		obey(ACTORS_ORDERS);
	}
	await_answer();
}

static void dismiss_lodger(void)
{
	must(write(orders_to_lodger, &(char){ LEAVE }, 1) == 1);
	give_order(orders_to_actor, REAP_LODGER);
	lodger = 0;
}

/* An exec would enable the lodger's events only on the backend, which is a known difference. */
static void let_the_tree_act(void)
{
	const pid_t who = lodger && one_in(2) ? lodger : actor;
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(online_cpu(random_below(nr_online_cpus())), &cpus);
	must(!sched_setaffinity(who, sizeof(cpus), &cpus));
	if (lodger && one_in(4))
		dismiss_lodger();
	else if (!lodger && one_in(8))
		lodger = give_order(orders_to_actor, TAKE_LODGER);
	else if (!lodger && one_in(8))
		give_order(orders_to_actor, EXEC);
	else
		give_order(who == actor ? orders_to_actor : orders_to_lodger,
			   random_below(THREAD + 1));
}

static struct pair *any_open_pair(void)
{
	struct pair *pair = nr_pairs ? &pairs[random_below(nr_pairs)] : NULL;

	return pair && pair->leader ? pair : NULL;
}

static struct perf_event_attr random_attr(void)
{
	const struct perf_event_attr kinds[] = {
		*FAULT_VIEW(),
		*SOFTWARE_VIEW(PAGE_FAULTS_MIN),
		*SOFTWARE_VIEW(CONTEXT_SWITCHES),
		*SOFTWARE_VIEW(TASK_CLOCK),
		*SOFTWARE_VIEW(DUMMY),
		*ATTR(PERF_TYPE_TRACEPOINT, getppid_calls().config),
	};
	struct perf_event_attr attr = random_of(kinds);

	attr.disabled = one_in(2);
	attr.enable_on_exec = one_in(3);
	attr.pinned = one_in(8);
	attr.inherit_thread = one_in(6) && native_has_inherit_thread();
	attr.read_format = one_in(30) ? 1ULL << 40 : random_below(PERF_FORMAT_MAX);
	return attr;
}

static void expect_same_result(const char *call, const long result[NR_SIDES])
{
	refused += result[NATIVE] < 0;
	if (result[BACKEND] == result[NATIVE])
		return;
	printf("# %s gives %ld (%s), and natively %ld\n", call, result[BACKEND], view_field,
	       result[NATIVE]);
	must(result[BACKEND] == result[NATIVE]);
}

/* The backend declines a sibling that living children would lack. */
static void open_pair(void)
{
	struct pair *pair = &pairs[nr_pairs],
		    *leader = !lodger && one_in(2) ? any_open_pair() : NULL;
	long result[NR_SIDES];

	if (nr_pairs == MAX_PAIRS)
		return;
	*pair = (struct pair){ .attr = random_attr(),
			       .cpu = one_in(3) ? online_cpu(random_below(4)) : -1 };
	if (leader && !one_in(8))
		pair->cpu = leader->cpu;
	if (one_in(30))
		pair->cpu = 1 << 20;
	if (leader)
		pair->attr.inherit_thread = leader->attr.inherit_thread;
	for_each_side(side) {
		pair->fd[side] = try_view_on(side, &pair->attr, actor, pair->cpu,
					     leader ? leader->fd[side] : -1);
		result[side] = pair->fd[side] < 0 ? pair->fd[side] : 0;
	}
	expect_same_result("open", result);
	if (result[NATIVE])
		return;
	must(view_id(pair->fd[BACKEND]) >> 62 && !(view_id(pair->fd[NATIVE]) >> 62));
	pair->leader = leader ?: pair;
	nr_pairs++;
}

/* A read(), taken apart. */
struct parsed {
	int nr_values;
	long size;
	__u64 enabled, running;
	__u64 value[MAX_PAIRS], id[MAX_PAIRS];
};

static struct parsed parse(const __u64 *word, __u64 format)
{
	const __u64 *const first = word;
	struct parsed parsed = { .nr_values = format & PERF_FORMAT_GROUP ? (int)*word++ : 1 };

	if (!(format & PERF_FORMAT_GROUP))
		parsed.value[0] = *word++;
	parsed.enabled = format & PERF_FORMAT_TOTAL_TIME_ENABLED ? *word++ : 0;
	parsed.running = format & PERF_FORMAT_TOTAL_TIME_RUNNING ? *word++ : 0;
	for (int i = 0; i < parsed.nr_values; i++) {
		if (format & PERF_FORMAT_GROUP)
			parsed.value[i] = *word++;
		parsed.id[i] = format & PERF_FORMAT_ID ? *word++ : 0;
		must(!(format & PERF_FORMAT_LOST) || !*word++);
	}
	parsed.size = (word - first) * sizeof(*word);
	return parsed;
}

/* Whether a read() of @reader has a value of @pair. They come in the order of opening. */
static bool is_read_by(const struct pair *pair, const struct pair *reader)
{
	return reader->attr.read_format & PERF_FORMAT_GROUP ? pair->leader == reader->leader :
							      pair == reader;
}

static bool is_clock(const struct pair *pair)
{
	return pair->attr.type == PERF_TYPE_SOFTWARE &&
	       pair->attr.config == PERF_COUNT_SW_TASK_CLOCK;
}

/*
 * Times depend on the host, so both must only agree on whether there was any. A known difference:
 * when a disabled leader is closed, native perf takes its siblings to have been enabled all along.
 */
static void compare_times(const struct pair *reader, const struct parsed *ours,
			  const struct parsed *theirs)
{
	const __u64 format = reader->attr.read_format;
	const struct pair *timed = format & PERF_FORMAT_GROUP ? reader->leader : reader;
	const bool is_backdated = timed->lost_its_leader && theirs->enabled;
	const bool agree = (!ours->enabled == !theirs->enabled || is_backdated) &&
			   !ours->running == !theirs->running;

	if (!agree)
		printf("# event %td on CPU %d ran %llu of %llu ns, and natively %llu of %llu\n",
		       reader - pairs, reader->cpu, ours->running, ours->enabled, theirs->running,
		       theirs->enabled);
	must(agree);
	if ((format & BOTH_TIMES) == BOTH_TIMES)
		must(reader->cpu < 0 ? ours->running == ours->enabled :
				       ours->running <= ours->enabled);
}

static void compare_reads(const struct pair *reader, const struct readout readouts[NR_SIDES])
{
	const __u64 format = reader->attr.read_format;
	const struct parsed ours = parse(readouts[BACKEND].word, format),
			    theirs = parse(readouts[NATIVE].word, format);
	int at = 0;

	must(ours.nr_values == theirs.nr_values);
	compare_times(reader, &ours, &theirs);
	for (const struct pair *pair = pairs; pair < pairs + nr_pairs; pair++) {
		__u64 expected;

		if (!is_read_by(pair, reader))
			continue;
		expected = theirs.value[at] - pair->kept;
		if (is_clock(pair) ? !ours.value[at] != !expected : ours.value[at] != expected) {
			printf("# event %td, %u:%llu on CPU %d, has %llu, and natively %llu\n",
			       pair - pairs, pair->attr.type, pair->attr.config, pair->cpu,
			       ours.value[at], expected);
			must(ours.value[at] == expected);
		}
		must(!(format & PERF_FORMAT_ID) || ours.id[at] == view_id(pair->fd[BACKEND]));
		compared += !!expected;
		at++;
	}
	must(at == ours.nr_values);
}

/* Native perf goes on padding such a read to its former group's size, which is a known difference. */
static long read_without_padding(const struct pair *pair, struct readout *readout, size_t room)
{
	long size;

	*readout = view_read(pair->fd[NATIVE]);
	size = parse(readout->word, pair->attr.read_format).size;
	return size <= (long)room ? size : -ENOSPC;
}

static void read_pair(const struct pair *pair, size_t room)
{
	struct readout readouts[NR_SIDES];
	long result[NR_SIDES];

	for_each_side(side) {
		result[side] = read(pair->fd[side], &readouts[side], room);
		result[side] = result[side] < 0 ? -errno : result[side];
	}
	if (pair->lost_its_leader)
		result[NATIVE] = read_without_padding(pair, &readouts[NATIVE], room);
	expect_same_result("read", result);
	if (result[NATIVE] > 0)
		compare_reads(pair, readouts);
}

static __u64 native_value(const struct pair *wanted)
{
	const struct readout readout = view_read(wanted->fd[NATIVE]);
	int at = 0;

	for (const struct pair *pair = pairs; pair < wanted; pair++)
		at += is_read_by(pair, wanted);
	return parse(readout.word, wanted->attr.read_format).value[at];
}

static void control_pair(struct pair *pair)
{
	const unsigned long commands[] = { PERF_EVENT_IOC_ENABLE,     PERF_EVENT_IOC_ENABLE,
					   PERF_EVENT_IOC_ENABLE,     PERF_EVENT_IOC_DISABLE,
					   PERF_EVENT_IOC_DISABLE,    PERF_EVENT_IOC_RESET,
					   PERF_EVENT_IOC_RESET,      PERF_EVENT_IOC_REFRESH,
					   PERF_EVENT_IOC_PERIOD,     PERF_EVENT_IOC_PAUSE_OUTPUT,
					   PERF_EVENT_IOC_SET_OUTPUT, _IO('$', 99) };
	const unsigned long command = random_of(commands);
	const bool whole_group = one_in(2);
	const __u64 period = 1000;
	long result[NR_SIDES];

	for_each_side(side) {
		unsigned long argument = whole_group ? PERF_IOC_FLAG_GROUP : 0;

		if (command == PERF_EVENT_IOC_PERIOD)
			argument = whole_group ? (uintptr_t)&period : 0;
		if (command == PERF_EVENT_IOC_SET_OUTPUT)
			argument = whole_group ? pair->leader->fd[side] : answers;
		result[side] = try_ioctl(pair->fd[side], command, (void *)argument);
	}
	expect_same_result("ioctl", result);
	if (command != PERF_EVENT_IOC_RESET)
		return;
	for (struct pair *each = pairs; each < pairs + nr_pairs; each++) {
		if (whole_group ? each->leader == pair->leader : each == pair)
			each->kept = native_value(each);
	}
	read_pair(pair, sizeof(struct readout));
}

static void dup_pair(struct pair *pair)
{
	for_each_side(side) {
		const int copy = fcntl(pair->fd[side], F_DUPFD_CLOEXEC, 0);

		must(copy >= 0 && !close(pair->fd[side]));
		pair->fd[side] = copy;
	}
}

static void close_pair(struct pair *pair)
{
	for_each_side(side)
		must(!close(pair->fd[side]));
	for (struct pair *each = pairs; each < pairs + nr_pairs; each++) {
		if (each->leader == pair) {
			each->leader = each;
			each->lost_its_leader = true;
		}
	}
	pair->leader = NULL;
}

static void take_step(void)
{
	const int draw = random_below(100);
	struct pair *pair = any_open_pair();

	if (draw < 25)
		let_the_tree_act();
	else if (draw < 45 || !pair)
		open_pair();
	else if (draw < 68)
		control_pair(pair);
	else if (draw < 92)
		read_pair(pair, one_in(5) ? random_below(64) : sizeof(struct readout));
	else if (draw < 96)
		dup_pair(pair);
	else
		close_pair(pair);
}

static void play_round(void)
{
	int own;

	start_actor();
	/* With an event that is not inherited, perf never swaps a parent's events for its child's. */
	own = view_on(NATIVE, &(struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE }, actor, -1,
		      -1);
	nr_pairs = 0;
	for (int i = 0; i < STEPS; i++)
		take_step();
	if (lodger)
		dismiss_lodger();
	must(write(orders_to_actor, &(char){ LEAVE }, 1) == 1);
	reap(actor);
	for (struct pair *pair = pairs; pair < pairs + nr_pairs; pair++) {
		if (pair->leader) {
			must(view_poll(pair->fd[BACKEND]) == view_poll(pair->fd[NATIVE]));
			close_pair(pair);
		}
	}
	close(own);
}

SUITE(backend_differential);

CASE(backend_differential, random_calls_give_what_native_perf_gives)
{
	const long rounds = scaled(12, 100);

	random_seed(choose_seed());
	orders_to_actor = pipe_at(ACTORS_ORDERS, 0);
	orders_to_lodger = pipe_at(LODGERS_ORDERS, 0);
	answers = pipe_at(ANSWERS, 1);
	for (long i = 0; i < rounds; i++)
		play_round();
	EXPECT_BETWEEN("counts above zero that were equal", compared, 5 * rounds, INT32_MAX);
	EXPECT_BETWEEN("errors that were equal", refused, 5 * rounds, INT32_MAX);
}

TEST_HARNESS_MAIN
