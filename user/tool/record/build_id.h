/* SPDX-License-Identifier: GPL-2.0 */
/* The GNU build id, by which perf tells one build of a program from another. */
#ifndef KINPERF_TOOL_RECORD_BUILD_ID_H
#define KINPERF_TOOL_RECORD_BUILD_ID_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BUILD_ID_MAX_SIZE 20 /* perf cuts a longer one */
#define BUILD_ID_TEXT_SIZE (2 * BUILD_ID_MAX_SIZE + 1)

struct build_id {
	uint8_t size; /* 0 if there is none */
	uint8_t bytes[BUILD_ID_MAX_SIZE];
};

struct named_build_id {
	struct build_id id;
	const char *name;
	bool in_kernel;
};

/* These three take any content, and spend a bounded amount of memory on it. */

/* Whether it is an ELF executable or shared library. */
bool is_elf_program(int fd);
struct build_id build_id_of_elf(int fd);
/* Add @id, which has the greatest size, to an ELF file that has none. */
bool build_id_stamp(int fd, const struct build_id *id);

/* From a file of bare notes, as sysfs has for the kernel and for each module. */
struct build_id build_id_of_notes(const char *path);

bool build_id_equal(const struct build_id *left, const struct build_id *right);
void build_id_format(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE]);

#endif
