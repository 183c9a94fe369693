// SPDX-License-Identifier: GPL-2.0
#include "source.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <search.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "family/family.h"
#include "run/cgroup.h"
#include "run/follower.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/options.h"
#include "util/text.h"

/* The fields of /proc/PID/stat that lie between the name and the start time. */
#define FIELDS_BEFORE_START_TIME 19

static void __attribute__((format(printf, 2, 3)))
note_error(struct scan_problems *problems, const char *format, ...)
{
	va_list arguments;

	problems->count++;
	va_start(arguments, format);
	vsnprintf(problems->last.message, sizeof(problems->last.message), format, arguments);
	va_end(arguments);
}

/* The start of a file, as a string. O_NONBLOCK keeps a FIFO from stopping every target's scans. */
static bool read_start(const char *path, char *text, size_t size, struct stat *file)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	ssize_t length;

	if (fd < 0)
		return false;
	length = file && fstat(fd, file) ? -1 : read(fd, text, size - 1);
	close(fd);
	if (length < 0)
		return false;
	text[length] = '\0';
	return true;
}

/* Fill in @process->start_ticks, if that pid exists and has @name. NULL matches any name. */
static bool identify(struct process_identity *process, const char *name)
{
	char path[32], text[1024], *name_start, *field;

	snprintf(path, sizeof(path), "/proc/%d/stat", process->pid);
	if (!read_start(path, text, sizeof(text), NULL))
		return false;
	name_start = strchr(text, '(');
	field = strrchr(text, ')');
	if (!name_start || !field)
		return false;
	*field++ = '\0';
	for (int i = 0; field && i < FIELDS_BEFORE_START_TIME; i++)
		field = strchr(field + 1, ' ');
	if (!field)
		return false;
	process->start_ticks = strtoull(field, NULL, 10);
	return !name || !strcmp(name, name_start + 1);
}

static int compare_processes(const void *left, const void *right)
{
	const struct process_identity *a = left, *b = right;

	return a->pid - b->pid ?:
		       (a->start_ticks > b->start_ticks) - (a->start_ticks < b->start_ticks);
}

static void note_denied(struct scan_problems *problems, uint64_t denied)
{
	if (denied)
		note_error(problems,
			   "not allowed to measure all of it; run export with CAP_PERFMON");
}

/* Returns whether the matter is settled: the process is a member, or is gone. */
static bool attach_process(struct kinperf_family *family, const struct process_identity *process,
			   struct scan_problems *problems)
{
	const int pidfd = (int)syscall(SYS_pidfd_open, process->pid, 0);
	struct process_identity current = *process;
	struct kinperf_attached attached = {};
	struct kinperf_error error;
	int result = 0;

	if (pidfd < 0) {
		const int cause = errno;

		/* Not by ESRCH: one that is reaped during the call gives EINVAL. */
		if (kill(process->pid, 0) && errno == ESRCH)
			return true;
		note_error(problems,
			   "cannot open process %d: %s; check that it is not a thread's id",
			   process->pid, strerror(cause));
		return false;
	}
	/* The pidfd pins the identity, so the check cannot be overtaken by a reuse of the pid. */
	if (identify(&current, NULL) && !compare_processes(&current, process))
		result = kinperf_attach_pidfd(family, pidfd, KINPERF_SCOPE_TREE, &attached, &error);
	close(pidfd);
	note_denied(problems, attached.denied);
	/* ESRCH can also mean that the family has just ended, so the next scan tries again. */
	if (result && result != -ESRCH)
		note_error(problems, "%s", error.message);
	return !result;
}

static void remember(void **processes, const struct process_identity *process)
{
	struct process_identity *copy = xcalloc(1, sizeof(*copy));

	*copy = *process;
	must_have(tsearch(copy, processes, compare_processes));
}

/* Attach @process unless the last scan had it, since each attach walks its whole tree. */
static void keep_attached(const struct source *source, const struct process_identity *process,
			  struct kinperf_family *family, void **known,
			  struct scan_problems *problems)
{
	if (tfind(process, &source->known, compare_processes) ||
	    attach_process(family, process, problems))
		remember(known, process);
}

static void attach_by_name(const struct source *source, struct kinperf_family *family, void **known,
			   struct scan_problems *problems)
{
	DIR *directory = opendir("/proc");
	const pid_t self = getpid();
	const struct dirent *entry;

	if (!directory) {
		note_error(problems, "cannot read /proc: %s; mount it", strerror(errno));
		return;
	}
	while ((entry = readdir(directory))) {
		struct process_identity process = { .pid = (pid_t)strtol(entry->d_name, NULL, 10) };

		if (process.pid && process.pid != self && identify(&process, source->text))
			keep_attached(source, &process, family, known, problems);
	}
	closedir(directory);
}

/* The pid on the first line that is not blank; 0 if there is none yet, and -1 for anything else. */
static pid_t parse_pidfile(const char *text)
{
	char *end;
	long pid;

	text += strspn(text, " \t\r\n");
	if (!*text)
		return 0;
	pid = strtol(text, &end, 10);
	end += strspn(end, " \t");
	return isdigit((unsigned char)*text) && pid > 0 && pid <= INT_MAX && strchr("\r\n", *end) ?
		       (pid_t)pid :
		       -1;
}

/*
 * A pidfile names the process that had its pid when the file was first read. So one that a crash
 * left behind does not lead to whoever gets that pid next.
 */
static void follow_pidfile(struct source *source, struct scan_problems *problems)
{
	struct stat file;
	char text[256];
	pid_t pid;

	if (!read_start(source->text, text, sizeof(text), &file)) {
		if (errno != ENOENT)
			note_error(problems,
				   "cannot read %s: %s; give the path of a readable pidfile",
				   source->text, strerror(errno));
		return;
	}
	pid = parse_pidfile(text);
	if (pid < 0)
		note_error(problems,
			   "%s does not begin with a pid; its first line must be a number",
			   source->text);
	if (pid <= 0 || (pid == source->process.pid &&
			 !memcmp(&file.st_mtim, &source->written, sizeof(source->written))))
		return;
	source->written = file.st_mtim;
	source->process = (struct process_identity){ .pid = pid };
	identify(&source->process, NULL);
}

static void attach_cgroup(const struct source *source, struct kinperf_family *family,
			  struct scan_problems *problems)
{
	struct kinperf_error error;

	followers_listen();
	if (follower_update(source->follower, family, &error) < 0)
		note_error(problems, "%s", error.message);
	note_denied(problems, family_status(family).flags & KINPERF_STATUS_DENIED);
}

void source_attach(struct source *source, struct kinperf_family *family,
		   struct scan_problems *problems)
{
	void *known = NULL;

	if (source->kind == SOURCE_PIDFILE)
		follow_pidfile(source, problems);

	if (source->kind == SOURCE_CGROUP)
		attach_cgroup(source, family, problems);
	else if (source->kind == SOURCE_COMM)
		attach_by_name(source, family, &known, problems);
	else if (source->process.pid)
		keep_attached(source, &source->process, family, &known, problems);
	tdestroy(source->known, free);
	source->known = known;
}

static void parse_pid(struct source *source, const char *value)
{
	const struct given_option option = { .flag = "--watch NAME=pid:PID", .value = value };

	source->process.pid = (pid_t)option_number(&option, 1, INT_MAX);
	if (!identify(&source->process, NULL))
		print_warning("there is no process %d, so that target stays down; "
			      "use pidfile:, comm: or cgroup: for one that starts later",
			      source->process.pid);
}

void source_parse(struct source *source, const char *text)
{
	static const char *const kinds[] = {
		[SOURCE_PID] = "pid",
		[SOURCE_PIDFILE] = "pidfile",
		[SOURCE_COMM] = "comm",
		[SOURCE_CGROUP] = "cgroup",
		NULL,
	};
	const char *colon = strchrnul(text, ':');
	char *kind = xstrndup(text, colon - text);
	char *value = text_trimmed(*colon ? colon + 1 : "");

	if (!*value)
		die("--watch: '%s' names no target; use pid:PID, pidfile:PATH, comm:NAME or cgroup:PATH",
		    text);
	*source = (struct source){
		.kind = option_choice(&(struct given_option){ .flag = "--watch", .value = kind },
				      kinds),
	};
	if (source->kind == SOURCE_COMM && strlen(value) >= KINPERF_NAME_SIZE)
		die("--watch: the kernel cuts a task's name to %d bytes; use comm:%.*s",
		    KINPERF_NAME_SIZE - 1, KINPERF_NAME_SIZE - 1, value);
	if (source->kind == SOURCE_PID)
		parse_pid(source, value);
	source->text = source->kind == SOURCE_CGROUP ? cgroup_directory(value) : xstrdup(value);
	if (source->kind == SOURCE_CGROUP)
		source->follower = follower_new(source->text);
	free(value);
	free(kind);
}

void source_free(struct source *source)
{
	tdestroy(source->known, free);
	follower_free(source->follower);
	free(source->text);
}
