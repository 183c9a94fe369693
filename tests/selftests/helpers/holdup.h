/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Holds the kernel up at a chosen place, through a module of tests/modules. A test shows that a
 * call does not wait for something by holding that up until the call has returned:
 *
 *	NEED_TEST_MODULE(RCU_HOLDUP);
 *	holdup_begin(RCU_HOLDUP);
 *	must(holdup_is_reached(RCU_HOLDUP));
 *	pending = pending_start(USER, call, NULL);
 *	EXPECT_TRUE(pending_returns(&pending));
 *	holdup_end(RCU_HOLDUP);
 */
#ifndef HELPERS_HOLDUP_H
#define HELPERS_HOLDUP_H

#include "pending.h"

#define BIRTH_HOLDUP "birth_holdup"
#define EXEC_HOLDUP "exec_holdup"
#define FTRACE_HOLDUP "ftrace_holdup"
#define PMU_HOLDUP "pmu_holdup"
#define RCU_HOLDUP "rcu_holdup"
#define SWITCH_HOLDUP "switch_holdup"
#define PROBE_CENSUS "probe_census"

/*
 * As SUITE(), and the test stays on the first CPU, which no holdup keeps. RCU may stall without a
 * warning. Afterwards every holdup is ended, and the modules above are removed.
 */
#define HOLDUP_SUITE(name)                                            \
	FIXTURE(name)                                                 \
	{                                                             \
		struct machine_state machine;                         \
		bool had_stall_warnings;                              \
	};                                                            \
	FIXTURE_SETUP(name)                                           \
	{                                                             \
		NEED_KINPERF();                                       \
		machine_save(&self->machine);                         \
		self->had_stall_warnings = set_stall_warnings(false); \
		outsider_start();                                     \
		must(!move_to_cpu(online_cpu(0)));                    \
	}                                                             \
	FIXTURE_TEARDOWN_PARENT(name)                                 \
	{                                                             \
		test_modules_remove();                                \
		machine_restore(&self->machine);                      \
		set_stall_warnings(self->had_stall_warnings);         \
	}                                                             \
	struct machine_state

#define NEED_TEST_MODULE(module) NEED_MODULE_AND(module, "a kernel that suits " module ".ko")

/* For a module that refuses to load on a kernel without @feature. */
#define NEED_MODULE_AND(module, feature)                                                \
	do {                                                                            \
		const int error_ = load_test_module(module, "");                        \
		NEED(error_ != -ENOENT, "needs " module ".ko in KINPERF_TEST_MODULES"); \
		NEED(error_ != -EOPNOTSUPP, "needs " feature);                          \
		ASSERT_EQ(0, error_);                                                   \
	} while (0)

#define NEED_FTRACE_IN_PERF() NEED(ftrace_can_hook_perf(), "ftrace cannot hook perf's core")

#define NEED_FTRACE_HOLDUP()                               \
	do {                                               \
		NEED_FTRACE_IN_PERF();                     \
		NEED_MODULE_AND(FTRACE_HOLDUP, "kprobes"); \
	} while (0)

/* Confines the function tracer to that one, or to none for NULL. Returns 0 or a negative errno. */
int set_traced_function(const char *name);
bool ftrace_can_hook_perf(void);

long long test_module_get(const char *module, const char *parameter);
void test_module_set(const char *module, const char *parameter, long long value);
void test_modules_remove(void);

void holdup_begin(const char *module);
/* Whether some task comes to be held. */
bool holdup_is_reached(const char *module);
/* The holdup must have lasted until now. */
void holdup_end(const char *module);

/* For an event of PMU_HOLDUP. */
__u32 holdup_pmu_type(void);

/* Returns whether RCU's stall warnings were on. */
bool set_stall_warnings(bool on);

#endif
