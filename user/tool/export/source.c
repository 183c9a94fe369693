// SPDX-License-Identifier: GPL-2.0
#include "source.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>

#include "family/family.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/options.h"
#include "util/text.h"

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
static void follow_pidfile(struct root *root, const char *path, struct finding *finding)
{
	struct stat file;
	char text[256];

	if (!read_start(path, text, sizeof(text), &file)) {
		if (errno == ENOENT)
			finding_explain(finding, "there is no file %s; check the path", path);
		else
			finding_add_error(finding,
					  "cannot read %s: %s; give the path of a readable pidfile",
					  path, strerror(errno));
		return;
	}

	const pid_t pid = parse_pidfile(text);

	if (pid < 0)
		finding_add_error(finding,
				  "%s does not begin with a pid; its first line must be a number",
				  path);
	else if (!pid)
		finding_explain(finding, "%s is empty", path);
	else
		finding_explain(finding, "process %d, which %s names, is not running", pid, path);
	if (pid <= 0 || (pid == root->process.pid &&
			 !memcmp(&file.st_mtim, &root->written, sizeof(root->written))))
		return;
	*root = (struct root){ .process.pid = pid, .written = file.st_mtim };
	errno = 0;
	if (process_read(&root->process) || !process_is_unreadable(errno))
		return;
	finding_add_error(finding, "cannot look at process %d: %s; check 'ulimit -n'", pid,
			  strerror(errno));
	*root = (struct root){};
}

static void attach_root(struct root *root, struct kinperf_family *family, struct finding *finding)
{
	if (root->is_settled || !root->process.pid)
		return;

	const enum attach_outcome outcome =
		process_attach(&root->process, KINPERF_SCOPE_TREE, family, finding);

	root->is_settled = outcome == ATTACH_DONE || outcome == ATTACH_GONE;
}

static void explain_name(const struct search *search, struct finding *finding)
{
	const char *similar = search_similar_name(search);

	if (similar)
		finding_explain(finding, "no process is named '%s'; did you mean '%s'?",
				search->name, similar);
	else
		finding_explain(finding, "no process is named '%s'; 'ps -e' shows their names",
				search->name);
}

bool source_attach(struct source *source, struct kinperf_family *family, struct finding *finding)
{
	switch (source->kind) {
	case SOURCE_PID:
		attach_root(&source->root, family, finding);
		finding_explain(finding,
				"process %d is not running; name the target in another way to "
				"follow it through a restart",
				source->root.process.pid);
		break;
	case SOURCE_PIDFILE:
		follow_pidfile(&source->root, source->text, finding);
		attach_root(&source->root, family, finding);
		break;
	case SOURCE_COMM:
		search_attach(&source->search, family, finding);
		explain_name(&source->search, finding);
		break;
	case SOURCE_USER:
		search_attach(&source->search, family, finding);
		finding_explain(finding, "user '%s' has no process", source->text);
		break;
	case SOURCE_CGROUP:
		return cgroup_source_attach(&source->cgroup, family, finding);
	}
	return family_status(family).members;
}

bool source_has_heard(const struct source *source)
{
	return source->kind == SOURCE_CGROUP && source->cgroup.follower &&
	       follower_has_heard(source->cgroup.follower);
}

int source_fd(const struct source *source)
{
	return source->kind == SOURCE_CGROUP ? source->cgroup.slices : -1;
}

static struct root parse_pid(const char *value)
{
	const struct given_option option = { .flag = "--watch NAME=pid:PID", .value = value };
	struct root root = { .process.pid = (pid_t)option_number(&option, 1, INT_MAX) };

	if (!process_read(&root.process))
		print_warning("there is no process %d, so that target stays down; "
			      "use pidfile:, comm: or cgroup: for one that starts later",
			      root.process.pid);
	return root;
}

static uid_t parse_user(const char *value)
{
	const struct given_option option = { .flag = "--watch NAME=user:USER", .value = value };
	const struct passwd *user = getpwnam(value);

	if (!user && value[strspn(value, "0123456789")])
		die("--watch: there is no user '%s'; give a name from 'getent passwd', or a number",
		    value);
	return user ? user->pw_uid : (uid_t)option_number(&option, 0, UINT32_MAX - 1);
}

void source_parse(struct source *source, const char *text)
{
	static const char *const kinds[] = {
		[SOURCE_PID] = "pid",	[SOURCE_PIDFILE] = "pidfile", [SOURCE_COMM] = "comm",
		[SOURCE_USER] = "user", [SOURCE_CGROUP] = "cgroup",   NULL,
	};
	const char *colon = strchrnul(text, ':');
	char *kind = xstrndup(text, colon - text);
	char *value = text_trimmed(*colon ? colon + 1 : "");

	if (!*value)
		die("--watch: '%s' names no target; use " SOURCE_FORMS, text);
	*source = (struct source){
		.kind = option_choice(&(struct given_option){ .flag = "--watch", .value = kind },
				      kinds),
		.text = value,
	};
	if (source->kind == SOURCE_COMM && strlen(value) >= KINPERF_NAME_SIZE)
		die("--watch: the kernel cuts a task's name to %d bytes; use comm:%.*s",
		    KINPERF_NAME_SIZE - 1, KINPERF_NAME_SIZE - 1, value);
	if (source->kind == SOURCE_PID)
		source->root = parse_pid(value);
	else if (source->kind == SOURCE_COMM)
		source->search = (struct search){ .name = value };
	else if (source->kind == SOURCE_USER)
		source->search = (struct search){ .user = parse_user(value) };
	else if (source->kind == SOURCE_CGROUP)
		cgroup_source_start(&source->cgroup, value);
	free(kind);
}

void source_free(struct source *source)
{
	if (source->kind == SOURCE_CGROUP)
		cgroup_source_free(&source->cgroup);
	else if (source->kind == SOURCE_COMM || source->kind == SOURCE_USER)
		roster_free(&source->search.roster);
	free(source->text);
}
