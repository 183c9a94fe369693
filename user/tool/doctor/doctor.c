// SPDX-License-Identifier: GPL-2.0
/* kinperf doctor: a line for each thing that kinperf needs, with the fix for what is amiss. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "commands.h"
#include "family/diagnosis.h"
#include "family/events.h"
#include "family/rings.h"
#include "util/message.h"
#include "util/options.h"
#include "cpus.h"
#include "hardware.h"
#include "holders.h"
#include "report.h"
#include "verify.h"

#define EXIT_BROKEN 1
#define EXIT_NOT_VERIFIED 2

static const struct option_spec specs[] = {
	{ OPTION_LONG_ONLY, "verify", NULL,
	  "also compare kinperf's counts and samples with native perf's" },
	{},
};

static const struct command_syntax syntax = {
	.usage = "[--verify]",
	.summary = "Check that kinperf works for you here, and give the fix for what does not.\n"
		   "The status is 1 if it cannot count at all, or disagrees with native perf.\n"
		   "It is 2 if --verify could not compare them.",
};

static void take_option(const struct given_option *option, void *context)
{
	*(bool *)context = true;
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
		       "a test family counted nothing; look for the cause in 'sudo dmesg'");
	else
		report(FINE, "counting", "a test family counted this process");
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

static void check_backend(const struct kinperf_info *info)
{
	if (info->features & KINPERF_FEATURE_BACKEND)
		report(FINE, "backend", "'kinperf run' can serve perf and other programs");
	else
		report(IMPAIRED, "backend", NO_BACKEND);
}

static void check_mappings(const struct kinperf_info *info)
{
	bool is_disarmed = false;
	FILE *file = fopen("/sys/kernel/debug/kprobes/enabled", "re");

	if (file) {
		is_disarmed = fgetc(file) == '0';
		fclose(file);
	}
	if (!(info->features & KINPERF_FEATURE_MMAP_RECORDS))
		report(IMPAIRED, "mappings",
		       "this kernel does not show new mappings, so record misses the symbols of short processes; use one with CONFIG_DYNAMIC_FTRACE or CONFIG_KPROBES, and with PREEMPT_RT a recent one");
	else if (is_disarmed)
		report(IMPAIRED, "mappings",
		       "kprobes are disarmed, which on kernels as old as 5.10 hides new mappings from record; write 1 to /sys/kernel/debug/kprobes/enabled");
	else
		report(FINE, "mappings", "record sees new mappings");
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
	static const int statuses[] = { [IMPAIRED] = EXIT_NOT_VERIFIED, [BROKEN] = EXIT_BROKEN };
	bool verifies = false;
	const struct option_group options = { specs, take_option, &verifies };
	char *const *words = parse_options(argc, argv, &syntax, &options, 1);
	struct kinperf_info info = { .size = sizeof(info) };

	if (words[0])
		die("doctor takes no arguments; leave out '%s'", words[0]);
	if (!check_module(&info) || !check_counting())
		return EXIT_BROKEN;
	check_resources(&info);
	check_backend(&info);
	check_mappings(&info);
	if (check_hardware()) {
		report_watchdog();
		/* A report that is meant to be published names no users or processes. */
		if (!verifies)
			report_holders();
	}
	report_cpus_set_apart();
	check_locked_memory(&info);
	return verifies ? statuses[verify()] : 0;
}
