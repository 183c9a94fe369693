# SPDX-License-Identifier: GPL-2.0
$(O)/tool-tests/log_creates: WORKLOAD_FLAGS = -shared -fPIC
