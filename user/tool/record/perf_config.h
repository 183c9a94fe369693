/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KINPERF_TOOL_RECORD_PERF_CONFIG_H
#define KINPERF_TOOL_RECORD_PERF_CONFIG_H

/* Where perf's configuration and the environment put the build-id cache. The caller frees it. */
char *perf_config_cache_directory(void);

#endif
