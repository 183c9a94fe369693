# SPDX-License-Identifier: GPL-2.0
$(O)/tool-tests/other_module: WORKLOAD_FLAGS = -shared -fPIC
