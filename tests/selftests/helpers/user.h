/* SPDX-License-Identifier: GPL-2.0 */
/* Ordinary users of the device's group. Nothing here changes the machine for other processes. */
#ifndef HELPERS_USER_H
#define HELPERS_USER_H

#include "child.h"

#define USER 61001
#define OTHER_USER 61002
#define DEVICE_GROUP 61000

/* Gives this process and its forks a /dev/shm of their own, and the device as udev would. */
void grant_device_to_group(void);
/* For good, with no capability, in the device's group, and dumpable. */
void become_user(uid_t user);
/* As child_fork(), for a child that is already that user when it waits at its gate. */
bool user_child_fork(struct child *child, uid_t user);

/* Copies the running program to a path under /dev/shm, for root, with that mode. */
void install_own_program(const char *path, mode_t mode);

#endif
