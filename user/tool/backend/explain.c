// SPDX-License-Identifier: GPL-2.0
#include "explain.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "family/diagnosis.h"
#include "util/alloc.h"
#include "util/message.h"

/* The file that execvp() has run, or NULL. The caller frees it. */
static char *find_program(const char *program)
{
	const char *folder = getenv("PATH") ?: "/bin:/usr/bin";

	if (strchr(program, '/'))
		return xstrdup(program);
	for (;;) {
		const int length = (int)strcspn(folder, ":");
		char *path = xasprintf("%.*s%s%s", length, folder, length ? "/" : "", program);
		struct stat status;

		if (!access(path, X_OK) && !stat(path, &status) && S_ISREG(status.st_mode))
			return path;
		free(path);
		if (!folder[length])
			return NULL;
		folder += length + 1;
	}
}

static bool is_static(const char *path)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	size_t count = 0;
	GElf_Phdr header;

	if (fd < 0)
		return false;
	elf_version(EV_CURRENT);

	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	bool has_no_loader = elf && !elf_getphdrnum(elf, &count) && count;

	for (size_t i = 0; i < count; i++)
		if (gelf_getphdr(elf, (int)i, &header) && header.p_type == PT_INTERP)
			has_no_loader = false;
	elf_end(elf);
	close(fd);
	return has_no_loader;
}

static char *why_no_request(const char *program)
{
	char *path = find_program(program);
	const bool cannot_preload = path && is_static(path);

	free(path);
	if (cannot_preload)
		return xasprintf("'%s' is a static program, which loads no library; link it "
				 "dynamically, or have it call kinperf_perf_event_open()",
				 program);
	return xasprintf("'%s' made no call of perf_event_open through libc's syscall(); a program "
			 "that is static, gains privilege or makes the call itself needs "
			 "kinperf_perf_event_open()",
			 program);
}

/* NULL if the tool itself can reach the backend. */
static char *why_no_backend(void)
{
	struct kinperf_info info = { .size = sizeof(info) };
	struct kinperf_error error;

	if (kinperf_query(&info, &error) < 0)
		return diagnose(&error);
	return info.features & KINPERF_FEATURE_BACKEND ? NULL : xstrdup(NO_BACKEND);
}

static char *why_not_served(const struct listener *listener, const char *program)
{
	const unsigned long long *counts = listener->counts;

	if (*listener->field)
		return xasprintf(
			"each inherited event was declined or refused, the last one because of '%s'; %s",
			listener->field,
			listener->prints ? "the manual's page on the backend says what is served" :
					   "'kinperf run -v' lists them");
	if (counts[LKP_UNREACHED])
		return xasprintf("'%s' could not open " KINPERF_DEVICE
				 " (%s); let the user and the container that it runs in open it",
				 program, listener->unreached);
	if (counts[LKP_DECLINED] || counts[LKP_REFUSED])
		return xasprintf("'%s' asked for no inherited event on a task, and only those are "
				 "served; run it without 'kinperf run'",
				 program);
	return why_no_request(program);
}

void explain_if_nothing_served(const struct listener *listener, const char *program)
{
	if (listener->counts[LKP_SERVED] > listener->counts[LKP_REOPENED])
		return;

	char *cause = why_no_backend() ?: why_not_served(listener, program);

	print_warning("nothing was served: %s", cause);
	free(cause);
}
