// SPDX-License-Identifier: GPL-2.0
#include "http.h"

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "util/alloc.h"
#include "util/message.h"
#include "util/options.h"
#include "util/text.h"

/* libmicrohttpd has renamed it, and warns of the old name. */
#define HTTP_TOO_LARGE 413

#define LOOPBACK "127.0.0.1"
#define METRICS_TYPE "text/plain; version=0.0.4; charset=utf-8"
#define IDLE_TIMEOUT_SECONDS 10U
/* Well below the usual limit on open files, so that clients cannot starve the scans of them. */
#define MAX_CONNECTIONS 512U
/* libmicrohttpd refuses a request whose head does not fit. */
#define CONNECTION_MEMORY ((size_t)32 * 1024)

static struct addrinfo *resolve(const char *address)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
	char *text = text_trimmed(address), *colon = strrchr(text, ':'), *port;
	const struct given_option port_option = {
		.flag = "the port of --listen [ADDR:]PORT",
		.value = colon ? colon + 1 : text,
	};
	const char *host = colon && colon != text ? text : LOOPBACK;
	struct addrinfo *found;
	int result;

	port = xasprintf("%u", (unsigned int)option_number(&port_option, 0, UINT16_MAX));
	if (colon)
		*colon = '\0';
	if (colon && text[0] == '[' && colon[-1] == ']') {
		colon[-1] = '\0';
		host++;
	}
	result = getaddrinfo(host, port, &hints, &found);
	if (result)
		die("--listen: cannot use '%s': %s; give an address such as 127.0.0.1 or [::1]",
		    host, gai_strerror(result));
	free(port);
	free(text);
	return found;
}

int http_listen(const char *address)
{
	struct addrinfo *found = resolve(address);
	const int listener =
		socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	const int yes = 1;

	if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes)) ||
	    bind(listener, found->ai_addr, found->ai_addrlen) || listen(listener, SOMAXCONN))
		die("cannot listen on %s: %s; choose another address or port with --listen",
		    address, strerror(errno));
	freeaddrinfo(found);
	return listener;
}

/* Takes over @body. */
static enum MHD_Result respond(struct MHD_Connection *connection, unsigned int status,
			       const char *type, char *body)
{
	struct MHD_Response *response = must_have(
		MHD_create_response_from_buffer(strlen(body), body, MHD_RESPMEM_MUST_FREE));
	enum MHD_Result result;

	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
	if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
		MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
	result = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return result;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned int status)
{
	return respond(connection, status, "text/plain",
		       xasprintf("%s; send GET /metrics, with no body\n",
				 MHD_get_reason_phrase_for(status)));
}

static bool has_body(struct MHD_Connection *connection)
{
	const char *length = MHD_lookup_connection_value(connection, MHD_HEADER_KIND,
							 MHD_HTTP_HEADER_CONTENT_LENGTH);

	return (length && strtoull(length, NULL, 10)) ||
	       MHD_lookup_connection_value(connection, MHD_HEADER_KIND,
					   MHD_HTTP_HEADER_TRANSFER_ENCODING);
}

static char *metrics_text(const struct exporter *exporter)
{
	char *text = NULL;
	size_t size;
	FILE *file = xopen_memstream(&text, &size);

	metrics_print(file, exporter);
	xclose_memstream(file);
	return text;
}

static enum MHD_Result answer(void *exporter, struct MHD_Connection *connection, const char *url,
			      const char *method, const char *version, const char *upload,
			      size_t *upload_size, void **request)
{
	if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
		return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED);
	if (has_body(connection))
		return refuse(connection, HTTP_TOO_LARGE);
	if (strcmp(url, "/metrics") != 0)
		return refuse(connection, MHD_HTTP_NOT_FOUND);
	/* An answer to the first call for a request would close the connection. */
	if (!*request) {
		*request = connection;
		return MHD_YES;
	}
	return respond(connection, MHD_HTTP_OK, METRICS_TYPE, metrics_text(exporter));
}

static void announce(int listener)
{
	struct sockaddr_storage address = {};
	socklen_t size = sizeof(address);
	char host[NI_MAXHOST], port[NI_MAXSERV];

	if (!getsockname(listener, (struct sockaddr *)&address, &size) &&
	    !getnameinfo((struct sockaddr *)&address, size, host, sizeof(host), port, sizeof(port),
			 NI_NUMERICHOST | NI_NUMERICSERV))
		print_note(address.ss_family == AF_INET6 ? "serving http://[%s]:%s/metrics" :
							   "serving http://%s:%s/metrics",
			   host, port);
}

struct MHD_Daemon *http_serve(int listener, struct exporter *exporter)
{
	struct MHD_OptionItem options[] = {
		{ MHD_OPTION_LISTEN_SOCKET, listener, NULL },
		{ MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_SECONDS, NULL },
		{ MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS, NULL },
		{ MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_MEMORY, NULL },
		{ MHD_OPTION_END, 0, NULL },
	};
	struct MHD_Daemon *server = MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ITC, 0,
						     NULL, NULL, answer, exporter, MHD_OPTION_ARRAY,
						     options, MHD_OPTION_END);

	if (!server)
		die("cannot start the HTTP server: %s; check ulimit -n and -u", strerror(errno));
	announce(listener);
	return server;
}

void http_stop(struct MHD_Daemon *server)
{
	MHD_stop_daemon(server);
}
