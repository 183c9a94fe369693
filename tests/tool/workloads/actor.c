// SPDX-License-Identifier: GPL-2.0
/*
 * Acts out a script of tasks with known names and counts: its arguments, and then each line of
 * its input, which it answers with "done".
 *
 *	name TEXT		rename this task
 *	call N			call getppid() N times
 *	touch N			take N page faults
 *	nap MS			sleep
 *	repeat N { ... }	do it N times
 *	fork N { ... }		in each of N children in turn, which are waited for
 *	thread N { ... }	likewise, in threads
 *	spawn N { ... }		in N children at once, which then stay until their parent exits
 *	orphan { ... }		in a child, while this process exits
 *	idle N			start N threads that only stay
 *	nextpid N		give the next child this pid
 *	into PATH		have the next child born in this cgroup
 *	exec PATH NAME		replace this process with an actor of that name, which calls once
 *	become PATH		exec that copy of the actor, which goes on with the script
 *	exit
 */
#include <fcntl.h>
#include <linux/sched.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "pages.h"

#define MAX_WORDS 256
#define IDLE_STACK_SIZE (128 * 1024)

static pid_t next_pid;
static int next_cgroup = -1;

static void *act(void *script);

static void *stay(void *unused)
{
	for (;;)
		pause();
	return NULL;
}

/* Through ns_last_pid, a new kernel thread could take the pid first. */
static pid_t fork_with_next_pid(void)
{
	const pid_t pid = next_pid;
	const struct clone_args arguments = {
		.exit_signal = SIGCHLD,
		.set_tid = (uintptr_t)&pid,
		.set_tid_size = 1,
	};

	next_pid = 0;
	return (pid_t)syscall(SYS_clone3, &arguments, sizeof(arguments));
}

static pid_t fork_into_next_cgroup(void)
{
	const struct clone_args arguments = {
		.flags = CLONE_INTO_CGROUP,
		.exit_signal = SIGCHLD,
		.cgroup = next_cgroup,
	};

	next_cgroup = -1;
	return (pid_t)syscall(SYS_clone3, &arguments, sizeof(arguments));
}

static pid_t fork_as_told(void)
{
	if (next_cgroup >= 0)
		return fork_into_next_cgroup();
	return next_pid ? fork_with_next_pid() : fork();
}

static pid_t start_child(char **block, void *(*afterwards)(void *))
{
	const pid_t child = fork_as_told();

	if (child < 0)
		err(1, "fork");
	if (child)
		return child;
	if (afterwards)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	act(block);
	if (afterwards)
		afterwards(NULL);
	_exit(0);
}

static pthread_t start_thread(void *(*body)(void *), char **block)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, IDLE_STACK_SIZE);
	if (pthread_create(&thread, &attributes, body, block))
		errx(1, "cannot start a thread");
	return thread;
}

static char **after_block(char **words)
{
	for (int depth = 1; depth; words++)
		depth += !strcmp(*words, "{") - !strcmp(*words, "}");
	return words;
}

static void act_block(const char *verb, char **block)
{
	if (!strcmp(verb, "repeat"))
		act(block);
	else if (!strcmp(verb, "fork"))
		waitpid(start_child(block, NULL), NULL, 0);
	else if (!strcmp(verb, "thread"))
		pthread_join(start_thread(act, block), NULL);
	else if (!strcmp(verb, "spawn"))
		start_child(block, stay);
	else
		errx(1, "'%s' takes no block", verb);
}

/* Returns the words that follow the step. */
static char **act_step(char **words)
{
	const char *verb = words[0];
	long number = words[1] ? strtol(words[1], NULL, 10) : 0;

	if (!strcmp(verb, "exit")) {
		_exit(0);
	} else if (!strcmp(verb, "orphan")) {
		start_child(words + 2, NULL);
		_exit(0);
	} else if (!strcmp(verb, "exec")) {
		execl(words[1], words[1], "name", words[2], "call", "1", "exit", NULL);
		err(1, "%s", words[1]);
	} else if (!strcmp(verb, "become")) {
		execv(words[1], words + 1);
		err(1, "%s", words[1]);
	} else if (!strcmp(verb, "name")) {
		prctl(PR_SET_NAME, words[1]);
	} else if (!strcmp(verb, "call")) {
		while (number--)
			getppid();
	} else if (!strcmp(verb, "touch")) {
		touch_pages(number);
	} else if (!strcmp(verb, "nap")) {
		usleep(number * 1000);
	} else if (!strcmp(verb, "idle")) {
		while (number--)
			start_thread(stay, NULL);
	} else if (!strcmp(verb, "into")) {
		next_cgroup = open(words[1], O_RDONLY | O_CLOEXEC);
	} else if (!strcmp(verb, "nextpid")) {
		next_pid = (pid_t)number;
	} else {
		while (number--)
			act_block(verb, words + 3);
		return after_block(words + 3);
	}
	return words + 2;
}

static void *act(void *script)
{
	for (char **words = script; *words && strcmp(*words, "}") != 0;)
		words = act_step(words);
	return NULL;
}

int main(int argc, char **argv)
{
	char line[4096], *words[MAX_WORDS] = {};

	act(argv + 1);
	while (fgets(line, sizeof(line), stdin)) {
		size_t count = 0;

		for (char *word = strtok(line, "\n "); word && count < MAX_WORDS - 1;
		     word = strtok(NULL, "\n "))
			words[count++] = word;
		words[count] = NULL;
		act(words);
		puts("done");
		fflush(stdout);
	}
	return 0;
}
