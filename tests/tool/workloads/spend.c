// SPDX-License-Identifier: GPL-2.0
/*
 * Makes a known number of events. Its arguments are steps, done in order:
 *
 *	touch N		N page faults
 *	spread N	N children and N threads, one at a time, each with SPREAD_EVENTS faults and
 *			as many getppid() calls
 *	loop N		N turns of a loop
 *	burn MS		use this much CPU time
 *	cpu N		move to that CPU
 *	send WORD	write a command to the FIFO "ctl", and wait for the answer on "ack"
 *	say WORD	print it
 *	hear -		wait for a line on stdin, or its end
 *	daemon -	do the remaining steps in an orphan with a session of its own
 *	breed N		for ever, start children that each make N faults and then sleep
 *	exit N		with that status
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>

#include "pages.h"

#define SPREAD_EVENTS 100

static pid_t last_spender;

static void *spend_share(void *unused)
{
	last_spender = gettid();
	touch_pages(SPREAD_EVENTS);
	for (int i = 0; i < SPREAD_EVENTS; i++)
		getppid();
	return NULL;
}

static void spread(long count)
{
	for (long i = 0; i < count; i++) {
		pthread_t thread;

		if (!fork()) {
			spend_share(NULL);
			_exit(0);
		}
		if (wait(NULL) < 0 || pthread_create(&thread, NULL, spend_share, NULL))
			errx(1, "cannot create a task");
		pthread_join(thread, NULL);
		/* A thread can be joined before it has exited. */
		while (!tgkill(getpid(), last_spender, 0))
			usleep(100);
	}
}

static void loop(long turns)
{
	for (long i = 0; i < turns; i++)
		__asm__ volatile("");
}

static void burn(long milliseconds)
{
	const clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000);

	while (clock() < end)
		loop(10000);
}

static void move_to(long cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "CPU %ld", cpu);
}

static void send_command(const char *word)
{
	const int commands = open("ctl", O_WRONLY), answers = open("ack", O_RDONLY);
	char answer[sizeof("ack\n")];

	dprintf(commands, "%s\n", word);
	if (read(answers, answer, sizeof(answer)) != sizeof(answer) || strcmp(answer, "ack\n") != 0)
		errx(1, "no answer to %s", word);
	close(commands);
	close(answers);
}

static void hear(void)
{
	char byte;

	while (read(STDIN_FILENO, &byte, 1) == 1 && byte != '\n')
		continue;
}

static void become_daemon(void)
{
	if (fork()) {
		wait(NULL);
		exit(0);
	}
	setsid();
	if (fork())
		_exit(0);
}

static void breed(long faults)
{
	for (;; usleep(1000)) {
		if (!fork()) {
			touch_pages(faults);
			pause();
		}
	}
}

static void do_step(const char *step, const char *word)
{
	const long number = strtol(word, NULL, 10);

	if (!strcmp(step, "touch"))
		touch_pages(number);
	else if (!strcmp(step, "spread"))
		spread(number);
	else if (!strcmp(step, "loop"))
		loop(number);
	else if (!strcmp(step, "burn"))
		burn(number);
	else if (!strcmp(step, "cpu"))
		move_to(number);
	else if (!strcmp(step, "send"))
		send_command(word);
	else if (!strcmp(step, "say"))
		dprintf(STDOUT_FILENO, "%s\n", word);
	else if (!strcmp(step, "hear"))
		hear();
	else if (!strcmp(step, "daemon"))
		become_daemon();
	else if (!strcmp(step, "breed"))
		breed(number);
	else if (!strcmp(step, "exit"))
		exit((int)number);
	else
		errx(2, "unknown step %s", step);
}

int main(int argc, char **argv)
{
	for (int i = 1; i + 1 < argc; i += 2)
		do_step(argv[i], argv[i + 1]);
	return 0;
}
