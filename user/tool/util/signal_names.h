/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SIGNAL_NAMES_H
#define SIGNAL_NAMES_H

/* Such as "TERM", or NULL for a signal that has only a number. */
const char *signal_abbreviation(int number);

#endif /* SIGNAL_NAMES_H */
