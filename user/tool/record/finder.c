// SPDX-License-Identifier: GPL-2.0
/*
 * A keeper holds one worker alive, and replaces it when a question is abandoned. The worker
 * answers the questions, and forks a child for each copy, so that no answer waits for one.
 */
#include "finder.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <sys/syscall.h>

#include "util/alloc.h"
#include "util/message.h"

#define SIGNAL_REPLACE SIGUSR1
#define REPLACE_TIMEOUT_MS 5000

struct question {
	uint64_t serial;
	struct file_mapping mapping;
	char path[PATH_MAX];
};

struct answer {
	uint64_t serial; /* 0 from the keeper: the worker has crashed or was killed */
	struct finding finding;
};

struct finder {
	pid_t keeper; /* also the process group */
	int socket;
	uint64_t serial;
	struct copies *copies; /* NULL without a cache */
};

/* For a program that has none. It changes whenever the file does. */
static struct build_id make_up_id(const struct stat *status)
{
	const uint32_t words[] = {
		status->st_ctim.tv_nsec, status->st_ctim.tv_sec, status->st_ino,
		status->st_dev,		 status->st_size,
	};
	struct build_id id = { .size = sizeof(words) };

	memcpy(id.bytes, words, sizeof(words));
	return id;
}

static bool is_at_path(const char *path, const struct stat *file)
{
	struct stat status;

	return !stat(path, &status) && status.st_dev == file->st_dev &&
	       status.st_ino == file->st_ino;
}

static struct finding examine(struct copies *copies, struct program *program)
{
	struct finding finding = { .is_program = is_elf_program(program->fd) };

	if (!finding.is_program)
		return finding;
	program->id = build_id_of_elf(program->fd);
	if (!mapped_file_is_unchanged(program->fd, &program->status))
		return (struct finding){ .error = ESTALE };
	if (copies) {
		program->id_is_made_up = !program->id.size;
		if (program->id_is_made_up)
			program->id = make_up_id(&program->status);
		copies_begin(copies, program);
	} else if (!program->id.size && !is_at_path(program->path, &program->status)) {
		finding.error = ENOEXEC;
	}
	finding.id = program->id;
	return finding;
}

static _Noreturn void work(const struct finder *finder)
{
	struct question question;

	/* Nothing waits for the copiers. */
	signal(SIGCHLD, SIG_IGN);
	while (recv(finder->socket, &question, sizeof(question), 0) > 0) {
		struct answer answer = { .serial = question.serial };
		struct program program = { .path = question.path };
		bool outlives_task;

		program.fd = mapped_file_open(&question.mapping, question.path, &program.status,
					      &outlives_task);
		if (program.fd < 0)
			answer.finding.error = -program.fd;
		else
			answer.finding = examine(finder->copies, &program);
		answer.finding.outlives_task = outlives_task;
		send(finder->socket, &answer, sizeof(answer), MSG_NOSIGNAL);
		if (program.fd >= 0)
			close(program.fd);
	}
	_exit(0);
}

/* Returns whether another worker is needed. */
static bool watch(const struct finder *finder, pid_t worker)
{
	sigset_t signals;
	int status;
	pid_t pid;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, SIGNAL_REPLACE);
	while (sigwaitinfo(&signals, NULL) != SIGNAL_REPLACE) {
		while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
			if (pid == worker)
				return status;
		}
	}
	kill(worker, SIGKILL);
	return true;
}

static _Noreturn void keep(struct finder *finder)
{
	const struct answer lost_worker = { .finding.error = EIO };
	sigset_t all;
	pid_t worker;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	signal(SIGCHLD, SIG_DFL);
	prctl(PR_SET_NAME, "kinperf-finder");
	/* A process that is held must not keep a pipe from ending, or a directory in use. */
	finder->socket = dup2(finder->socket, STDIN_FILENO);
	if (syscall(__NR_close_range, STDIN_FILENO + 1, ~0U, 0) || chdir("/"))
		_exit(1);
	while ((worker = fork()) >= 0) {
		if (!worker)
			work(finder);
		if (!watch(finder, worker))
			break;
		send(finder->socket, &lost_worker, sizeof(lost_worker), MSG_NOSIGNAL);
	}
	_exit(0);
}

struct finder *finder_start(struct copies *copies)
{
	struct finder *finder = xcalloc(1, sizeof(*finder));
	int sockets[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		die("cannot prepare to read build ids: %m; raise 'ulimit -n', or add -B");
	finder->copies = copies;
	finder->socket = sockets[1];
	finder->keeper = fork();
	if (finder->keeper < 0)
		die("cannot create a process to read build ids: %m; raise 'ulimit -u', or add -B");
	/* In both processes, so that it holds before either goes on. */
	setpgid(finder->keeper, 0);
	if (!finder->keeper)
		keep(finder);
	close(sockets[1]);
	finder->socket = sockets[0];
	return finder;
}

void finder_end(struct finder *finder)
{
	kill(-finder->keeper, SIGKILL);
	waitpid(finder->keeper, NULL, 0);
	close(finder->socket);
	free(finder);
}

void finder_ask(struct finder *finder, const struct file_mapping *mapping, const char *path)
{
	const size_t length = strnlen(path, PATH_MAX - 1);
	struct question question;

	question.serial = ++finder->serial;
	question.mapping = *mapping;
	*(char *)mempcpy(question.path, path, length) = '\0';
	/* A failure shows in finder_wait(). */
	send(finder->socket, &question, offsetof(struct question, path) + length + 1,
	     MSG_NOSIGNAL | MSG_DONTWAIT);
}

bool finder_wait(struct finder *finder, int timeout_ms, struct finding *finding)
{
	struct pollfd socket = { .fd = finder->socket, .events = POLLIN };
	struct answer answer;

	while (poll(&socket, 1, timeout_ms) > 0) {
		if (recv(finder->socket, &answer, sizeof(answer), 0) != sizeof(answer))
			answer = (struct answer){ .finding.error = ECHILD };
		if (!answer.serial || answer.serial == finder->serial) {
			*finding = answer.finding;
			return true;
		}
	}
	return false;
}

void finder_abandon(struct finder *finder)
{
	struct finding finding;

	/* Until the keeper has spoken, the old worker might take the next question. */
	finder->serial++;
	kill(finder->keeper, SIGNAL_REPLACE);
	finder_wait(finder, REPLACE_TIMEOUT_MS, &finding);
}
