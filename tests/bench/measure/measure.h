/* SPDX-License-Identifier: GPL-2.0 */
/* A row is a thing to measure. A peer is a way to count it: bare, native perf or kinperf. */
#ifndef MEASURE_H
#define MEASURE_H

#include <err.h>
#include <libkinperf.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* Evaluates to @call's result, or exits if that is negative. */
#define MUST(call)                           \
	({                                   \
		long result_ = (call);       \
		if (result_ < 0)             \
			err(1, "%s", #call); \
		result_;                     \
	})

/* Enough for syscalls:*, which names the entry and the exit of every call. */
#define MAX_EVENTS 1024

struct settings {
	struct kinperf_events *events;
	long operations;
	long members;
	long settle_seconds; /* how long a peer may take to go away after its last close */
	bool profiled; /* one plain timing a peer, for tests/bench/profile */
};

extern struct settings settings;

/* peer.c */

enum peer_kind {
	PEER_BARE,
	PEER_INHERIT,
	PEER_INHERIT_PER_CPU,
	PEER_CGROUP,
	PEER_KINPERF,
	PEER_KINPERF_CGROUP
};

struct peer {
	const char *name;
	enum peer_kind kind;
	int nr_families;
	uint32_t family_flags;
};

/* A peer at work on one process and what it creates. */
struct counting {
	const struct peer *peer;
	pid_t target;
	struct kinperf_family *families[16];
	int *fds; /* native perf's: a group after a group, each with its leader first */
	int nr_groups;
};

/* The least that a peer must have counted of the events whose names match a shell pattern. */
struct expected {
	const char *events;
	uint64_t minimum;
};

const struct peer *find_peer(const char *name);
void counting_start(struct counting *counting, const struct peer *peer, pid_t target);
void counting_read(const struct counting *counting, struct kinperf_total *totals);
void counting_finish(struct counting *counting, struct expected expected);
struct kinperf_family *create_family(uint32_t flags);
void attach_caller(struct kinperf_family *family, enum kinperf_scope scope, long nr_expected);

/* native.c */

void native_open(struct counting *counting);
void native_read(const struct counting *counting, struct kinperf_total *totals);
void native_close(struct counting *counting);

/* cgroup.c */

void cgroups_enter(void);
int cgroup_adopt(pid_t target);
void cgroup_release(pid_t target);

/* observer.c: another process holds the fds, as a tool would, so that no fork copies them. */

struct observer {
	pid_t pid;
	int socket;
};

struct observer observe_caller(const struct peer *peer, struct expected expected);
struct observer observe_others(const struct peer *peer, const char *events);
void observer_finish(struct observer observer);

/* tasks.c */

void pin_to_one_cpu(void);
void set_policy(int policy);
pid_t fork_helper(void);
void reap(pid_t pid);
void park_threads(long count);
void park_processes(long count);

/* timing.c: each returns nanoseconds. */

typedef void operations_fn(long count, void *context);

uint64_t now(void);
void spin(long instructions);
double time_each(operations_fn *run, void *context);
double time_each_with_deferred(operations_fn *run, void *context);
double time_each_from_rest(operations_fn *run, void *context);

/* The rows. Each returns one figure: nanoseconds an operation, or bytes. */

void create_threads(long count, void *unused);
double row_thread(const struct peer *peer);
double row_thread_undeferred(const struct peer *peer);
double row_process(const struct peer *peer);
double time_ping_pong(void);
double row_switch_inside(const struct peer *peer);
double row_switch_across(const struct peer *peer);
double row_switch_outside(const struct peer *peer);
double row_fault_member(const struct peer *peer);
double row_fault_outsider(const struct peer *peer);
double row_new_page_member(const struct peer *peer);
double row_new_page_outsider(const struct peer *peer);
double row_syscall_member(const struct peer *peer);
double row_syscall_outsider(const struct peer *peer);
void spin_in_calls(long instructions);
double row_spin(const struct peer *peer);
double row_read(const struct peer *peer);
double row_read_mapped(const struct peer *peer);
double row_open_close(const struct peer *peer);
double row_attach(const struct peer *peer);
double row_memory_member(const struct peer *peer);
double row_memory_adopted(const struct peer *peer);
double row_memory_adopted_processes(const struct peer *peer);
double row_memory_first(const struct peer *peer);
double row_memory_further(const struct peer *peer);

/* workloads.c: what the tools are run on. Returns false if argv[0] names none. */

bool run_workload(int argc, char **argv);
long parse_count(const char *text);

/* server.c */

void serve_requests(long count);

#endif
