// SPDX-License-Identifier: LGPL-2.1-or-later
#include "route.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "reopen.h"

/* Covers the ledger, and keeps fork() from copying the fds that are open only during a call. */
static pthread_mutex_t lock;
/* The thread that holds it for a fork. Its other fork handlers may still open events. */
static _Atomic pthread_t forker;

static void before_fork(void)
{
	pthread_mutex_lock(&lock);
	forker = pthread_self();
}

static void after_fork(void)
{
	forker = 0;
	pthread_mutex_unlock(&lock);
}

static void watch_forks(void)
{
	pthread_atfork(before_fork, after_fork, after_fork);
}

/* The fd is close-on-exec. */
static struct lkp_outcome ask_backend(int device, const struct lkp_request *request)
{
	struct kinperf_perf_open call = {
		.size = sizeof(call),
		.pid = request->pid,
		.cpu = request->cpu,
		.group_fd = request->group_fd,
		.attr = (uintptr_t)request->attr,
		.flags = request->flags | PERF_FLAG_FD_CLOEXEC,
	};
	const int fd = ioctl(device, KINPERF_IOC_PERF_OPEN, &call);

	if (fd >= 0)
		return lkp_outcome_of(LKP_SERVED, "", fd);
	if (errno == ENOTTY)
		return lkp_outcome_of(LKP_UNREACHED, "the module is too old", -errno);
	/* Native perf needs one fd less, and may grant an event that kinperf keeps for root. */
	if (errno == EMFILE)
		return lkp_outcome_of(LKP_DECLINED, "RLIMIT_NOFILE", -errno);
	if (errno == EOPNOTSUPP || (errno == EACCES && !strcmp(call.field, "type")))
		return lkp_outcome_of(LKP_DECLINED, call.field, -errno);
	return lkp_outcome_of(LKP_REFUSED, call.field, -errno);
}

/* The device has the lowest number that was free, which is the one that the caller expects. */
static int replace_device(int device, int result, const struct lkp_request *request)
{
	if (result < 0) {
		close(device);
		return result;
	}
	dup3(result, device, request->flags & PERF_FLAG_FD_CLOEXEC ? O_CLOEXEC : 0);
	close(result);
	return device;
}

static int keep_served(int device, int fd, const struct lkp_request *request)
{
	const bool leads = request->group_fd == -1 || request->flags & PERF_FLAG_FD_NO_GROUP;

	lkp_note_served(device, request, lkp_backend_id(device, fd),
			leads ? 0 : lkp_backend_id(device, request->group_fd));
	return replace_device(device, fd, request);
}

static int keep_native(const struct lkp_policy *policy, int result,
		       const struct lkp_request *request)
{
	if (result < 0 || policy->is_strict)
		return result;
	lkp_note_native(result, request);
	if (!lkp_reopen_partners(policy))
		return result;
	close(result);
	return -EMFILE;
}

static bool is_inherited_on_task(const struct lkp_request *request)
{
	return request->attr->inherit && request->pid != -1 &&
	       !(request->flags & PERF_FLAG_PID_CGROUP);
}

/* Closes the device. */
static int pass_to_perf(const struct lkp_policy *policy, int device,
			const struct lkp_request *request)
{
	const unsigned long roles = request->flags & (PERF_FLAG_FD_NO_GROUP | PERF_FLAG_FD_OUTPUT);
	struct lkp_request native = *request;

	if (request->group_fd != -1 && lkp_backend_id(device, request->group_fd)) {
		if (roles != PERF_FLAG_FD_NO_GROUP)
			return replace_device(device,
					      policy->is_strict ? -EOPNOTSUPP :
								  lkp_reopen_with_sibling(
									  policy, device, request),
					      request);
		/* perf would only check that it is one of its own. */
		native.group_fd = -1;
	}
	close(device);
	return lkp_open_natively(policy, &native);
}

static struct lkp_outcome try_backend(const struct lkp_policy *policy,
				      const struct lkp_request *request)
{
	const int device = open(KINPERF_DEVICE, O_RDWR | O_CLOEXEC);
	struct lkp_outcome outcome;

	if (device < 0) {
		outcome = lkp_outcome_of(LKP_UNREACHED, strerror(errno), 0);
		outcome.result = lkp_open_natively(policy, request);
		return outcome;
	}
	outcome = ask_backend(device, request);
	if (outcome.verdict == LKP_SERVED) {
		outcome.result = keep_served(device, outcome.result, request);
	} else if (outcome.verdict == LKP_DECLINED &&
		   !(policy->is_strict && is_inherited_on_task(request))) {
		outcome.result =
			keep_native(policy, pass_to_perf(policy, device, request), request);
	} else {
		close(device);
		if (outcome.verdict == LKP_UNREACHED)
			outcome.result = lkp_open_natively(policy, request);
	}
	return outcome;
}

static struct lkp_outcome decide(const struct lkp_policy *policy, const struct lkp_request *request)
{
	if (lkp_has_native_partner(request)) {
		const int result = lkp_open_natively(policy, request);

		/* The backend may serve what perf refuses. But E2BIG has changed the attr's size. */
		if (result >= 0 || result == -E2BIG)
			return lkp_outcome_of(LKP_DECLINED, "ring",
					      keep_native(policy, result, request));
	}
	return try_backend(policy, request);
}

/* The backend checks only the flags before it fetches the attr. */
static bool was_attr_read(const struct lkp_outcome *outcome)
{
	if (outcome->result >= 0)
		return true;
	if (outcome->verdict == LKP_UNREACHED || outcome->result == -E2BIG)
		return false;
	return outcome->verdict == LKP_DECLINED || (outcome->result != -EFAULT && *outcome->field &&
						    strcmp(outcome->field, "flags") != 0);
}

static int decide_and_report(const struct lkp_policy *policy, const struct lkp_request *request)
{
	const bool is_forking = pthread_equal(forker, pthread_self());
	struct lkp_request shown = *request;
	struct lkp_outcome outcome;

	if (!is_forking)
		pthread_mutex_lock(&lock);
	outcome = decide(policy, request);
	if (!was_attr_read(&outcome))
		shown.attr = NULL;
	if (policy->report)
		policy->report(&shown, &outcome);
	if (!is_forking)
		pthread_mutex_unlock(&lock);
	return outcome.result;
}

/* Like the system call, it is no cancellation point, and no signal handler finds it half done. */
int lkp_route(const struct lkp_policy *policy, const struct lkp_request *request)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const int callers_errno = errno;
	sigset_t blocked, callers_mask;
	int result, cancel_state;

	sigfillset(&blocked);
	/* A seccomp filter that traps a call would kill a thread that blocks this. */
	sigdelset(&blocked, SIGSYS);
	pthread_sigmask(SIG_BLOCK, &blocked, &callers_mask);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_once(&once, watch_forks);

	result = decide_and_report(policy, request);

	pthread_setcancelstate(cancel_state, NULL);
	pthread_sigmask(SIG_SETMASK, &callers_mask, NULL);
	errno = result < 0 ? -result : callers_errno;
	return result < 0 ? -1 : result;
}
