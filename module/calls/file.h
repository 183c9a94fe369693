/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_FILE_H
#define KP_FILE_H

struct kp_family;

int kp_file_open(struct kp_family *family);

#endif /* KP_FILE_H */
