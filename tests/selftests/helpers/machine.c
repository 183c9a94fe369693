// SPDX-License-Identifier: GPL-2.0
#include "machine.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define CPUS "/sys/devices/system/cpu/"
#define PARAMETERS "/sys/module/kinperf/parameters/"

#define FORMAT_PATH(path, format)                                 \
	do {                                                      \
		va_list arguments;                                \
		va_start(arguments, format);                      \
		vsnprintf(path, sizeof(path), format, arguments); \
		va_end(arguments);                                \
	} while (0)

static const char *const parameter_names[] = {
	"max_user_families",   "max_user_locked_kb", "max_family_events", "max_task_families",
	"max_counters",	       "max_sample_rate",    "min_publish_us",	  "max_members",
	"max_family_overlaps", "max_sampled_events", "max_turn_events",	  NULL,
};

void give_up(const char *file, int line, const char *condition)
{
	fprintf(stderr, "# %s:%d: not true: %s (last error: %m)\n", file, line, condition);
	abort();
}

__u64 clock_ns(clockid_t clock)
{
	struct timespec time;

	must(!clock_gettime(clock, &time));
	return time.tv_sec * SECOND + time.tv_nsec;
}

__u64 now(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

void sleep_ms(unsigned int ms)
{
	struct timespec left = { ms / 1000, ms % 1000 * MS };

	while (nanosleep(&left, &left))
		must(errno == EINTR);
}

long scaled(long short_run, long full_run)
{
	const char *scale = getenv("KINPERF_SCALE");

	return !scale || !strcmp(scale, "short") ? short_run : full_run;
}

void *shared_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	must(memory != MAP_FAILED);
	return memory;
}

static int page_in_object(struct dl_phdr_info *object, size_t size, void *unused)
{
	const size_t page = getpagesize();

	for (int i = 0; i < object->dlpi_phnum; i++) {
		const uintptr_t start = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr;
		const uintptr_t end = start + object->dlpi_phdr[i].p_filesz;

		if (object->dlpi_phdr[i].p_type != PT_LOAD)
			continue;
		for (uintptr_t address = start / page * page; address < end; address += page)
			(void)*(const volatile char *)address;
	}
	return 0;
}

void page_in_program(void)
{
	dl_iterate_phdr(page_in_object, NULL);
}

static void get_online_cpus(cpu_set_t *cpus)
{
	char list[1024], *next = list;

	must(read_text(list, sizeof(list), CPUS "online") > 0);
	CPU_ZERO(cpus);
	do {
		long first = strtol(next, &next, 10);
		long last = *next == '-' ? strtol(next + 1, &next, 10) : first;

		for (long cpu = first; cpu <= last; cpu++)
			CPU_SET(cpu, cpus);
	} while (*next++ == ',');
}

int nr_online_cpus(void)
{
	cpu_set_t cpus;

	get_online_cpus(&cpus);
	return CPU_COUNT(&cpus);
}

int online_cpu(int nth)
{
	cpu_set_t cpus;

	get_online_cpus(&cpus);
	nth %= CPU_COUNT(&cpus);
	for (int cpu = 0;; cpu++)
		if (CPU_ISSET(cpu, &cpus) && !nth--)
			return cpu;
}

int last_cpu(void)
{
	return online_cpu(nr_online_cpus() - 1);
}

bool cpu_is_online(int cpu)
{
	cpu_set_t cpus;

	get_online_cpus(&cpus);
	return CPU_ISSET(cpu, &cpus);
}

bool can_be_unplugged(int cpu)
{
	return cpu && read_number("", CPUS "cpu%d/online", cpu) >= 0;
}

int set_cpu_online(int cpu, bool online)
{
	return write_text(online ? "1" : "0", CPUS "cpu%d/online", cpu);
}

int move_to_cpu(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	return sched_setaffinity(0, sizeof(cpus), &cpus) ? -errno : 0;
}

int allow_all_cpus(void)
{
	cpu_set_t cpus;

	memset(&cpus, 0xff, sizeof(cpus));
	return sched_setaffinity(0, sizeof(cpus), &cpus) ? -errno : 0;
}

int read_text(char *text, size_t size, const char *path_format, ...)
{
	char path[PATH_MAX];
	int fd, length;

	FORMAT_PATH(path, path_format);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	length = read(fd, text, size - 1);
	if (length < 0)
		length = -errno;
	else
		text[length] = '\0';
	close(fd);
	return length;
}

int write_text(const char *text, const char *path_format, ...)
{
	char path[PATH_MAX];
	int fd, error;

	FORMAT_PATH(path, path_format);
	fd = open(path, O_WRONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	error = write(fd, text, strlen(text)) < 0 ? -errno : 0;
	close(fd);
	return error;
}

long long read_number(const char *key, const char *path_format, ...)
{
	char path[PATH_MAX], text[4096], *found;

	FORMAT_PATH(path, path_format);
	if (read_text(text, sizeof(text), "%s", path) < 0)
		return -1;
	found = strstr(text, key);
	return found ? strtoll(found + strlen(key), NULL, 10) : -1;
}

__u64 interrupts_on(int cpu, const char *kind)
{
	FILE *file = fopen("/proc/interrupts", "re");
	char *line = NULL;
	size_t size = 0;
	__u64 sum = 0;

	must(file);
	while (getline(&line, &size, file) > 0) {
		char *next = strchr(line, ':');
		__u64 count = 0;

		if (!next || !strstr(line, kind))
			continue;
		next++;
		/* There is a column for each online CPU. */
		for (int column = 0; column <= cpu; column++)
			if (cpu_is_online(column))
				count = strtoull(next, &next, 10);
		sum += count;
	}
	free(line);
	fclose(file);
	return sum;
}

long long parameter(const char *name)
{
	return read_number("", PARAMETERS "%s", name);
}

void set_parameter(const char *name, long long value)
{
	char text[32];

	snprintf(text, sizeof(text), "%lld", value);
	must(!write_text(text, PARAMETERS "%s", name));
}

int exclude_cpus(const char *list)
{
	return write_text(list, PARAMETERS "excluded_cpus");
}

int load_test_module(const char *name, const char *arguments)
{
	char path[PATH_MAX];
	int fd, error;

	snprintf(path, sizeof(path), "%s/%s.ko", getenv("KINPERF_TEST_MODULES") ?: ".", name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	error = syscall(SYS_finit_module, fd, arguments, 0) ? -errno : 0;
	close(fd);
	return error;
}

int unload_module(const char *name)
{
	return syscall(SYS_delete_module, name, O_NONBLOCK) ? -errno : 0;
}

void machine_save(struct machine_state *state)
{
	cpu_set_t cpus;

	for (int i = 0; parameter_names[i]; i++)
		state->parameters[i] = parameter(parameter_names[i]);
	read_text(state->excluded_cpus, sizeof(state->excluded_cpus), PARAMETERS "excluded_cpus");
	get_online_cpus(&cpus);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		state->online[cpu] = CPU_ISSET(cpu, &cpus);
}

void machine_restore(const struct machine_state *state)
{
	char excluded[sizeof(state->excluded_cpus)];
	cpu_set_t cpus;

	for (int i = 0; parameter_names[i]; i++)
		if (parameter(parameter_names[i]) != state->parameters[i])
			set_parameter(parameter_names[i], state->parameters[i]);
	if (read_text(excluded, sizeof(excluded), PARAMETERS "excluded_cpus") > 0 &&
	    strcmp(excluded, state->excluded_cpus) != 0)
		must(!exclude_cpus(state->excluded_cpus));
	get_online_cpus(&cpus);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (state->online[cpu] != !!CPU_ISSET(cpu, &cpus))
			must(!set_cpu_online(cpu, state->online[cpu]));
}
