// SPDX-License-Identifier: GPL-2.0
#include "locator.h"

#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>

#include "family/family.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/options.h"
#include "util/text.h"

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

bool locator_attach(struct locator *locator, struct kinperf_family *family, struct finding *finding)
{
	switch (locator->kind) {
	case LOCATOR_PID:
		root_attach(&locator->root, family, finding);
		finding_explain(finding,
				"process %d is not running; name the target in another way to "
				"follow it through a restart",
				locator->root.process.pid);
		break;
	case LOCATOR_PIDFILE:
		root_follow_pidfile(&locator->root, locator->text, finding);
		root_attach(&locator->root, family, finding);
		break;
	case LOCATOR_COMM:
		search_attach(&locator->search, family, finding);
		explain_name(&locator->search, finding);
		break;
	case LOCATOR_USER:
		search_attach(&locator->search, family, finding);
		finding_explain(finding, "user '%s' has no process", locator->text);
		break;
	case LOCATOR_CGROUP:
		return cgroup_locator_attach(&locator->cgroup, family, finding);
	}
	return family_status(family).members;
}

bool locator_has_heard(const struct locator *locator)
{
	return locator->kind == LOCATOR_CGROUP && locator->cgroup.follower &&
	       follower_has_heard(locator->cgroup.follower);
}

int locator_fd(const struct locator *locator)
{
	return locator->kind == LOCATOR_CGROUP ? locator->cgroup.slices : -1;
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

void locator_parse(struct locator *locator, const char *text)
{
	static const char *const kinds[] = {
		[LOCATOR_PID] = "pid",	 [LOCATOR_PIDFILE] = "pidfile", [LOCATOR_COMM] = "comm",
		[LOCATOR_USER] = "user", [LOCATOR_CGROUP] = "cgroup",	NULL,
	};
	const char *colon = strchrnul(text, ':');
	char *kind = xstrndup(text, colon - text);
	char *value = text_trimmed(*colon ? colon + 1 : "");

	if (!*value)
		die("--watch: '%s' names no target; use " LOCATOR_FORMS, text);
	*locator = (struct locator){
		.kind = option_choice(&(struct given_option){ .flag = "--watch", .value = kind },
				      kinds),
		.text = value,
	};
	if (locator->kind == LOCATOR_COMM && strlen(value) >= KINPERF_NAME_SIZE)
		die("--watch: the kernel cuts a task's name to %d bytes; use comm:%.*s",
		    KINPERF_NAME_SIZE - 1, KINPERF_NAME_SIZE - 1, value);
	if ((locator->kind == LOCATOR_COMM || locator->kind == LOCATOR_USER) && !proc_is_ours())
		die("--watch: /proc does not show the processes of this pid namespace, so '%s' "
		    "cannot be found; mount a /proc for it, as 'unshare --mount-proc' does",
		    text);
	if (locator->kind == LOCATOR_PID)
		locator->root = parse_pid(value);
	else if (locator->kind == LOCATOR_COMM)
		locator->search = (struct search){ .name = value };
	else if (locator->kind == LOCATOR_USER)
		locator->search = (struct search){ .user = parse_user(value) };
	else if (locator->kind == LOCATOR_CGROUP)
		cgroup_locator_start(&locator->cgroup, value);
	free(kind);
}

void locator_free(struct locator *locator)
{
	if (locator->kind == LOCATOR_CGROUP)
		cgroup_locator_free(&locator->cgroup);
	else if (locator->kind == LOCATOR_COMM || locator->kind == LOCATOR_USER)
		roster_free(&locator->search.roster);
	free(locator->text);
}
