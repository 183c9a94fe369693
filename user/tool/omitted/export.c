// SPDX-License-Identifier: GPL-2.0
/* What a tool that is built WITHOUT=export has in its place. */
#include "commands.h"
#include "util/message.h"

int export_main(int argc, char **argv)
{
	die("this kinperf was built without 'export'; install libmicrohttpd (on Debian, libmicrohttpd-dev) and build it again");
}
