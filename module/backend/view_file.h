/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_VIEW_FILE_H
#define KP_VIEW_FILE_H

#include "backend/view.h"

struct kp_view *kp_view_alloc(void);
void kp_view_close(struct kp_view *view);
void kp_views_exit(void);

int kp_view_open_fd(struct kp_view *view, bool close_on_exec);
struct file *kp_view_get_file(int fd);
int kp_view_describe(struct kinperf_perf_state *request);

#endif /* KP_VIEW_FILE_H */
