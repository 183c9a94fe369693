/* SPDX-License-Identifier: GPL-2.0 */
/* Ordinary users of the device's group. Nothing here changes the machine for other processes. */
#ifndef HELPERS_USER_H
#define HELPERS_USER_H

#include "child.h"
#include "family.h"

#define USER 61001
#define OTHER_USER 61002
#define DEVICE_GROUP 61000

/* Gives this process and its forks a /dev/shm of their own, and the device as udev would. */
void grant_device_to_group(void);
/* For good, with no capability, in the device's group, and dumpable. */
void become_user(uid_t user);
/* As try_create(), by a caller who is that user, without privilege, for this call only. */
int try_create_as(uid_t user, struct kinperf_create *request);
/* Likewise, for any call on the device. */
int try_device_call_as(uid_t user, unsigned long command, void *argument);
#define FAMILY_OF(user, ...) family_create_as(user, REQUEST(__VA_ARGS__))
struct family family_create_as(uid_t user, struct kinperf_create *request);
/* As child_fork(), for a child that is already that user when it waits at its gate. */
bool user_child_fork(struct child *child, uid_t user);

/* Copies the running program to a path under /dev/shm, for root, with that mode. */
void install_own_program(const char *path, mode_t mode);

#endif
