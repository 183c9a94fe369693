# SPDX-License-Identifier: GPL-2.0
$(O)/tool-tests/papi: WORKLOAD_FLAGS = -lpapi
