// SPDX-License-Identifier: LGPL-2.1-or-later
#include "report.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>

#include "protocol.h"

static char log_path[PATH_MAX];
static char key[PRELOAD_KEY_LENGTH];
static struct sockaddr_un tool = { .sun_family = AF_UNIX };
static socklen_t tool_size;

/* These are copies, since a program may overwrite its environment to change its title. */
bool report_configure(void)
{
	const char *path = secure_getenv(PRELOAD_LOG_VARIABLE) ?: "";
	const char *run = secure_getenv(PRELOAD_RUN_VARIABLE) ?: "";
	const size_t length = strlen(run);

	if (strlen(path) < sizeof(log_path))
		memcpy(log_path, path, strlen(path) + 1);
	if (length > sizeof(key) && length - sizeof(key) < sizeof(tool.sun_path)) {
		memcpy(key, run, sizeof(key));
		memcpy(tool.sun_path + 1, run + sizeof(key), length - sizeof(key));
		tool_size = offsetof(struct sockaddr_un, sun_path) + 1 + length - sizeof(key);
	}
	return *log_path || tool_size;
}

#define NAMED(error)          \
	{                     \
		error, #error \
	}

/* Those that perf_event_open() gives. glibc has a call for this only from 2.32 on. */
static void name_error(char *text, size_t size, int error)
{
	static const struct {
		int number;
		const char *name;
	} names[] = {
		NAMED(E2BIG),  NAMED(EACCES), NAMED(EBADF),  NAMED(EBUSY),	NAMED(EFAULT),
		NAMED(EINTR),  NAMED(EINVAL), NAMED(EMFILE), NAMED(ENODEV),	NAMED(ENOENT),
		NAMED(ENOMEM), NAMED(ENOSPC), NAMED(ENOSYS), NAMED(EOPNOTSUPP), NAMED(EOVERFLOW),
		NAMED(EPERM),  NAMED(ESRCH),
	};

	snprintf(text, size, "errno %d", error);
	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
		if (names[i].number == error)
			snprintf(text, size, "%s", names[i].name);
}

static void describe(char *line, size_t size, const struct lkp_request *request,
		     const struct lkp_outcome *outcome)
{
	static const char *const verdicts[LKP_NR_VERDICTS] = {
		[LKP_SERVED] = "served",	[LKP_DECLINED] = "declined",
		[LKP_REFUSED] = "refused",	[LKP_REOPENED] = "reopened natively",
		[LKP_UNREACHED] = "no backend",
	};
	char event[64] = "", result[32];
	const bool has_field = *outcome->field;

	if (request->attr)
		snprintf(event, sizeof(event), "type=%u config=0x%llx ", request->attr->type,
			 (unsigned long long)request->attr->config);
	if (outcome->result >= 0)
		snprintf(result, sizeof(result), "fd %d", outcome->result);
	else
		name_error(result, sizeof(result), -outcome->result);
	snprintf(line, size, "[%d] %s%s%s%s: %spid=%d cpu=%d group_fd=%d -> %s", getpid(),
		 verdicts[outcome->verdict], has_field ? " (" : "", outcome->field,
		 has_field ? ")" : "", event, request->pid, request->cpu, request->group_fd,
		 result);
}

/* The program's own work goes on if a report cannot be made. */
static bool append_to_log(char *line)
{
	const struct iovec parts[] = { { line, strlen(line) }, { "\n", 1 } };
	const int fd = open(log_path, O_WRONLY | O_APPEND | O_CREAT | O_NOCTTY | O_CLOEXEC, 0666);
	const bool is_written = fd >= 0 && writev(fd, parts, 2) > 0;

	if (fd >= 0)
		close(fd);
	return is_written;
}

static void send_to_tool(const struct preload_report *report)
{
	const int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return;
	sendto(fd, report, sizeof(*report), MSG_NOSIGNAL, (struct sockaddr *)&tool, tool_size);
	close(fd);
}

void report_outcome(const struct lkp_request *request, const struct lkp_outcome *outcome)
{
	struct preload_report report = {
		.verdict = outcome->verdict,
		.is_inherited = request->attr && request->attr->inherit,
	};

	memcpy(report.key, key, sizeof(key));
	memcpy(report.field, outcome->field, sizeof(report.field));
	describe(report.line, sizeof(report.line), request, outcome);
	if (*log_path)
		append_to_log(report.line);
	if (tool_size)
		send_to_tool(&report);
}
