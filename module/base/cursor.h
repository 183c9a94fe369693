/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_CURSOR_H
#define KP_CURSOR_H

#include <linux/types.h>

/*
 * Where the parts of a record go. With no @words they are only measured, so that one function can
 * describe both a record's size and its contents.
 */
struct kp_cursor {
	u64 *words;
	size_t count;
};

static __always_inline void kp_put_word(struct kp_cursor *cursor, u64 word)
{
	if (cursor->words)
		cursor->words[cursor->count] = word;
	cursor->count++;
}

/* Room for @count words, or NULL while measuring. */
static __always_inline u64 *kp_take_words(struct kp_cursor *cursor, size_t count)
{
	cursor->count += count;
	return cursor->words ? cursor->words + cursor->count - count : NULL;
}

#endif /* KP_CURSOR_H */
