/* SPDX-License-Identifier: GPL-2.0 */
/* What tests need of the machine: time, CPUs, small files and the module's parameters. */
#ifndef HELPERS_MACHINE_H
#define HELPERS_MACHINE_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#define MS 1000000ULL
#define SECOND (1000 * MS)

/* Long enough for an emulated CPU on an overloaded host. */
#define PATIENCE (60 * SECOND)

/* For helpers, threads and children, which cannot use the harness's assertions. */
#define must(condition) ((condition) ? (void)0 : give_up(__FILE__, __LINE__, #condition))
void give_up(const char *file, int line, const char *condition) __attribute__((noreturn));

/* Whether the condition comes true before patience runs out. */
#define eventually(condition)                                       \
	({                                                          \
		__u64 deadline_ = now() + PATIENCE;                 \
		bool held_;                                         \
		while (!(held_ = (condition)) && now() < deadline_) \
			sleep_ms(2);                                \
		held_;                                              \
	})

#define load(word) __atomic_load_n(&(word), __ATOMIC_ACQUIRE)
#define store(word, value) __atomic_store_n(&(word), value, __ATOMIC_RELEASE)
#define increment(word) __atomic_fetch_add(&(word), 1, __ATOMIC_SEQ_CST)

__u64 clock_ns(clockid_t clock);
__u64 now(void);
void sleep_ms(unsigned int ms);

/* By KINPERF_SCALE: short, or full for any other. */
long scaled(long short_run, long full_run);

/* Zeroed memory that forks share. */
void *shared_memory(size_t size);

/* Reads this program and its libraries into memory, so that no fault on them waits for a file. */
void page_in_program(void);

int nr_online_cpus(void);
/* The nth online CPU, wrapping round. Online CPUs' numbers need not be dense. */
int online_cpu(int nth);
int last_cpu(void);
bool cpu_is_online(int cpu);
bool can_be_unplugged(int cpu);
/* These return 0 or a negative errno. */
int set_cpu_online(int cpu, bool online);
int move_to_cpu(int cpu);
int allow_all_cpus(void);

/* The interrupts that a CPU has taken, of the kinds whose line in /proc/interrupts has that text. */
__u64 interrupts_on(int cpu, const char *kind);

/* Both return a negative errno on failure. The text that is read ends in a NUL. */
int read_text(char *text, size_t size, const char *path_format, ...)
	__attribute__((format(printf, 3, 4)));
int write_text(const char *text, const char *path_format, ...)
	__attribute__((format(printf, 2, 3)));
/* The number after the key, or at the start for "", or -1 if the file or the key is missing. */
long long read_number(const char *key, const char *path_format, ...)
	__attribute__((format(printf, 2, 3)));

long long parameter(const char *name);
void set_parameter(const char *name, long long value);
/* The parameter excluded_cpus. Returns 0 or a negative errno. */
int exclude_cpus(const char *list);

/* Loads NAME.ko from KINPERF_TEST_MODULES. Both return 0 or a negative errno. */
int load_test_module(const char *name, const char *arguments);
int unload_module(const char *name);

/* What a test may change, and its teardown puts back. */
struct machine_state {
	long long parameters[16];
	char excluded_cpus[256];
	bool online[1024];
};

void machine_save(struct machine_state *state);
void machine_restore(const struct machine_state *state);

#endif
