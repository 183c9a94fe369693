// SPDX-License-Identifier: GPL-2.0
/* libmicrohttpd, which only `export` calls, and which brings nine libraries for TLS with it. */
#include <microhttpd.h>

#include "deferred.h"

#define LIBRARY "libmicrohttpd.so.12"

struct MHD_Daemon *MHD_start_daemon(unsigned int flags, uint16_t port, MHD_AcceptPolicyCallback apc,
				    void *apc_cls, MHD_AccessHandlerCallback dh, void *dh_cls, ...)
{
	struct MHD_Daemon *daemon;
	va_list options;

	va_start(options, dh_cls);
	daemon = REAL(MHD_start_daemon_va)(flags, port, apc, apc_cls, dh, dh_cls, options);
	va_end(options);
	return daemon;
}

void MHD_stop_daemon(struct MHD_Daemon *daemon)
{
	REAL(MHD_stop_daemon)(daemon);
}

const char *MHD_lookup_connection_value(struct MHD_Connection *connection, enum MHD_ValueKind kind,
					const char *key)
{
	return REAL(MHD_lookup_connection_value)(connection, kind, key);
}

const char *MHD_get_reason_phrase_for(unsigned int code)
{
	return REAL(MHD_get_reason_phrase_for)(code);
}

struct MHD_Response *MHD_create_response_from_buffer(size_t size, void *buffer,
						     enum MHD_ResponseMemoryMode mode)
{
	return REAL(MHD_create_response_from_buffer)(size, buffer, mode);
}

enum MHD_Result MHD_add_response_header(struct MHD_Response *response, const char *header,
					const char *content)
{
	return REAL(MHD_add_response_header)(response, header, content);
}

enum MHD_Result MHD_queue_response(struct MHD_Connection *connection, unsigned int status_code,
				   struct MHD_Response *response)
{
	return REAL(MHD_queue_response)(connection, status_code, response);
}

void MHD_destroy_response(struct MHD_Response *response)
{
	REAL(MHD_destroy_response)(response);
}
