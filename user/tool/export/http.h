/* SPDX-License-Identifier: GPL-2.0 */
/* export's socket, and its answers to HTTP requests. */
#ifndef KINPERF_TOOL_EXPORT_HTTP_H
#define KINPERF_TOOL_EXPORT_HTTP_H

#include "metrics.h"

struct MHD_Daemon;

/* A listening socket for [ADDR:]PORT, or die. */
int http_listen(const char *address);
/* Serve on a thread of its own, and say where. Takes over @listener. */
struct MHD_Daemon *http_serve(int listener, struct exporter *exporter);
void http_stop(struct MHD_Daemon *server);

#endif
