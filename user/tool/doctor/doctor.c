// SPDX-License-Identifier: GPL-2.0
/* kinperf doctor: a line for each thing that kinperf needs, with the fix for what is amiss. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "commands.h"
#include "family/diagnosis.h"
#include "family/events.h"
#include "family/rings.h"
#include "util/alloc.h"
#include "util/array.h"
#include "util/message.h"
#include "util/options.h"
#include "util/text.h"

#define EXIT_CANNOT_COUNT 1

enum verdict {
	FINE,
	IMPAIRED,
	BROKEN,
};

static const struct command_syntax syntax = {
	.usage = "",
	.summary = "Check that kinperf works for you here, and give the fix for what does not.\n"
		   "The status is 1 if it cannot count at all.",
};

__attribute__((format(printf, 3, 4))) static void report(enum verdict verdict, const char *subject,
							 const char *format, ...)
{
	static const char *const labels[] = {
		[FINE] = "ok", [IMPAIRED] = "warn", [BROKEN] = "FAIL"
	};
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = xvasprintf(format, arguments);
	va_end(arguments);
	printf("%-5s %-9s ", labels[verdict], subject);
	text_put_terminal(stdout, text, 0);
	putchar('\n');
	free(text);
}

static void report_error(enum verdict verdict, const char *subject,
			 const struct kinperf_error *error)
{
	char *diagnosis = diagnose(error);

	report(verdict, subject, "%s", diagnosis);
	free(diagnosis);
}

static bool check_module(struct kinperf_info *info)
{
	struct kinperf_error error;

	if (kinperf_query(info, &error) < 0) {
		const bool of_device = module_is_loaded() && error.code != EPROTO;

		report_error(BROKEN, of_device ? "device" : "module", &error);
		return false;
	}
	if (strcmp(info->version, kinperf_version()) != 0)
		report(IMPAIRED, "module",
		       "release %s is loaded, but the tool is %s; install the same release of both, "
		       "then run 'sudo rmmod kinperf && sudo modprobe kinperf'",
		       info->version, kinperf_version());
	else
		report(FINE, "module", "release %s is loaded, with ABI %u", info->version,
		       info->abi_version);
	report(FINE, "device", KINPERF_DEVICE " lets you count %s",
	       info->rights & KINPERF_RIGHT_PRIVILEGED ?
		       "any task, in user and kernel mode" :
		       "your own tasks in user mode (the rest takes CAP_PERFMON)");
	return true;
}

static bool check_counting(void)
{
	struct kinperf_error error;
	struct kinperf_family *family = kinperf_open("task-clock", NULL, &error);
	struct kinperf_total total = {};

	if (!family || kinperf_join(family, &error) < 0)
		report_error(BROKEN, "counting", &error);
	else if (kinperf_read(family, &total, NULL) < 0 || !total.value)
		report(BROKEN, "counting",
		       "a trial family counted nothing; look for the cause in 'sudo dmesg'");
	else
		report(FINE, "counting", "a trial family counted this process");
	kinperf_close(family);
	return total.value;
}

static bool keeps_bytes(enum kinperf_resource resource)
{
	const struct kinperf_event event = {
		.size = sizeof(event),
		.type = KINPERF_TYPE_RESOURCE,
		.config = resource,
	};

	return kinperf_event_probe(&event, NULL) != -ENOENT;
}

static void check_resources(const struct kinperf_info *info)
{
	if (!(info->features & KINPERF_FEATURE_RESOURCES))
		report(IMPAIRED, "resources", NO_RESOURCES);
	else if (!keeps_bytes(KINPERF_RESOURCE_READ_BYTES) ||
		 !keeps_bytes(KINPERF_RESOURCE_DISK_READ_BYTES))
		report(IMPAIRED, "resources",
		       "this kernel does not keep all the bytes that tasks read and write; use one "
		       "with CONFIG_TASK_XACCT and CONFIG_TASK_IO_ACCOUNTING");
	else
		report(FINE, "resources", "waits, memory and bytes can be counted");
}

/* How many of stat's default hardware events exist, and how many of those fit at once. */
struct hardware_trial {
	size_t existing;
	size_t fitting;
};

static int try_hardware(struct hardware_trial *trial, struct kinperf_error *error)
{
	static const char *const names[] = { "cycles:u", "instructions:u", "branches:u",
					     "branch-misses:u" };
	struct kinperf_events *events = must_have(kinperf_events_new());
	int result = 0;

	for (size_t i = 0; !result && i < ARRAY_SIZE(names); i++) {
		if (kinperf_events_parse(events, names[i], error) < 0) {
			result = -error->code;
			break;
		}

		struct kinperf_family *family = kinperf_create(events, NULL, error);

		if (family) {
			trial->existing++;
			trial->fitting++;
			kinperf_close(family);
			continue;
		}
		kinperf_events_remove(events, trial->fitting);
		if (error->code == ENOSPC)
			trial->existing++;
		else if (error->code != ENOENT && error->code != EOPNOTSUPP)
			result = -error->code;
	}
	kinperf_events_free(events);
	return result;
}

static void check_hardware(void)
{
	struct hardware_trial trial = {};
	struct kinperf_error error;

	if (try_hardware(&trial, &error))
		report_error(IMPAIRED, "hardware", &error);
	else if (!trial.existing)
		report(IMPAIRED, "hardware",
		       "there is no PMU, so cycles and the like cannot be counted; in a virtual "
		       "machine, turn on its PMU (QEMU with KVM: -cpu host), or use task-clock");
	else if (trial.fitting < trial.existing)
		report(IMPAIRED, "hardware",
		       "others hold counters, so only %zu of %zu basic events fit; end other runs of "
		       "perf and kinperf%s",
		       trial.fitting, trial.existing,
		       setting_is("/proc/sys/kernel/nmi_watchdog", "1") ?
			       ", or free one with 'sudo sysctl kernel.nmi_watchdog=0'" :
			       "");
	else
		report(FINE, "hardware", "all %zu basic events that the PMU has fit",
		       trial.fitting);
}

static void check_locked_memory(const struct kinperf_info *info)
{
	const unsigned long long needed_kb = info->nr_cpus * (DEFAULT_RING_SIZE / 1024ULL);
	const unsigned long long left_kb = info->lockable / 1024;
	struct rlimit limit;

	if (info->rights & KINPERF_RIGHT_LOCK_MEMORY) {
		report(FINE, "memory", "no limit on locked memory applies");
		return;
	}
	if (left_kb >= needed_kb) {
		report(FINE, "memory", "you may lock %llu KiB for rings", left_kb);
		return;
	}

	const bool by_rlimit = !getrlimit(RLIMIT_MEMLOCK, &limit) &&
			       limit.rlim_cur / 1024 < info->limits[KINPERF_LIMIT_USER_LOCKED_KB];

	report(IMPAIRED, "memory",
	       "you may lock %llu KiB, and rings of the usual size take %llu KiB; raise %s",
	       left_kb, needed_kb,
	       by_rlimit ? "'ulimit -l' (memlock in /etc/security/limits.conf)" :
			   "/sys/module/kinperf/parameters/max_user_locked_kb");
}

int doctor_main(int argc, char **argv)
{
	char *const *words = parse_options(argc, argv, &syntax, NULL, 0);
	struct kinperf_info info = { .size = sizeof(info) };

	if (words[0])
		die("doctor takes no arguments; leave out '%s'", words[0]);
	if (!check_module(&info) || !check_counting())
		return EXIT_CANNOT_COUNT;
	check_resources(&info);
	check_hardware();
	check_locked_memory(&info);
	return 0;
}
