/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A system call that no preload library can redirect, kinperf's own included. */
#ifndef LKP_BACKEND_RAW_SYSCALL_H
#define LKP_BACKEND_RAW_SYSCALL_H

/* As syscall(). It always passes six arguments on. */
long lkp_raw_syscall(long number, ...);

#endif
