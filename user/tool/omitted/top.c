// SPDX-License-Identifier: GPL-2.0
/* What a tool that is built WITHOUT=top has in its place. */
#include "commands.h"
#include "util/message.h"

int top_main(int argc, char **argv)
{
	die("this kinperf was built without 'top'; install ncurses (on Debian, libncurses-dev) and build it again");
}
