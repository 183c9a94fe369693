// SPDX-License-Identifier: LGPL-2.1-or-later
#include "raw_syscall.h"

#include <errno.h>
#include <stdarg.h>
#include <unistd.h>

#define MAX_ERRNO 4095

static long enter_kernel(long number, const long arguments[6])
{
#if defined(__x86_64__)
	register long r10 asm("r10") = arguments[3];
	register long r8 asm("r8") = arguments[4];
	register long r9 asm("r9") = arguments[5];

	asm volatile("syscall"
		     : "+a"(number)
		     : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(r10), "r"(r8),
		       "r"(r9)
		     : "rcx", "r11", "memory");
	return number;
#elif defined(__aarch64__)
	register long x0 asm("x0") = arguments[0];
	register long x1 asm("x1") = arguments[1];
	register long x2 asm("x2") = arguments[2];
	register long x3 asm("x3") = arguments[3];
	register long x4 asm("x4") = arguments[4];
	register long x5 asm("x5") = arguments[5];
	register long x8 asm("x8") = number;

	asm volatile("svc 0"
		     : "+r"(x0)
		     : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x8)
		     : "memory");
	return x0;
#else
	/* The preload library is not built for 32-bit programs, so libc's call is the real one. */
	const long result = syscall(number, arguments[0], arguments[1], arguments[2], arguments[3],
				    arguments[4], arguments[5]);

	return result == -1 ? -errno : result;
#endif
}

long lkp_raw_syscall(long number, ...)
{
	long arguments[6], result;
	va_list list;

	va_start(list, number);
	for (int i = 0; i < 6; i++)
		arguments[i] = va_arg(list, long);
	va_end(list);
	result = enter_kernel(number, arguments);
	if (result >= 0 || result < -MAX_ERRNO)
		return result;
	errno = (int)-result;
	return -1;
}
