/* SPDX-License-Identifier: GPL-2.0 */
/* The subcommands. Each gets its own name as argv[0], and returns the exit status. */
#ifndef KINPERF_TOOL_COMMANDS_H
#define KINPERF_TOOL_COMMANDS_H

int stat_main(int argc, char **argv);
int record_main(int argc, char **argv);
int trace_main(int argc, char **argv);
int top_main(int argc, char **argv);
int export_main(int argc, char **argv);
int run_main(int argc, char **argv);
int list_main(int argc, char **argv);
int doctor_main(int argc, char **argv);

#endif
