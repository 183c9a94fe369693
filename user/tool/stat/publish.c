// SPDX-License-Identifier: GPL-2.0
#include "publish.h"

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "util/json_output.h"
#include "util/message.h"
#include "util/stall.h"

void publisher_open(struct publisher *publisher, const struct stat_config *config)
{
	struct output *output = &publisher->output;
	const time_t now = time(NULL);

	if (publisher->printer.config)
		return;
	if (config->output_path)
		output_open_path(output, config->output_path, config->append);
	else if (config->log_fd >= 0)
		output_open_fd(output, config->log_fd, "--log-fd");
	else if (!config->quiet)
		output_open_fd(output, STDERR_FILENO, "standard error");
	publisher->printer =
		(struct printer){ .file = output->file, .fd = output->fd, .config = config };
	if (!config->output_path || config->format == FORMAT_JSON)
		return;
	fprintf(output->file, "# started on %s\n", ctime(&now));
	/* This finds a full disk before the run, which a stall must not keep from starting. */
	if (fd_takes_output(output->fd) && !output_flush(output))
		die("nothing was run");
}

/* What a file cannot take goes to stderr, so that a long run is not lost to a full disk. */
static void fall_back(struct publisher *publisher)
{
	if (publisher->output.fd != STDERR_FILENO && fd_was_given(STDERR_FILENO, O_RDONLY)) {
		print_note("the counts follow here instead");
		output_open_fd(&publisher->fallback, STDERR_FILENO, "standard error");
	}
	publisher->printer.file = publisher->fallback.file;
	publisher->printer.fd = publisher->fallback.fd;
}

/* One of the two is NULL. */
static void print(struct printer *printer, const struct sheet *sheet, struct json_object *summary)
{
	if (sheet) {
		print_sheet(printer, sheet);
	} else {
		json_print(printer->file, json_object_get(summary));
		fputc('\n', printer->file);
	}
}

static bool deliver(struct publisher *publisher, const struct sheet *sheet,
		    struct json_object *summary)
{
	if (!publisher->output.file)
		return true;
	if (!publisher->output.failed) {
		print(&publisher->printer, sheet, summary);
		if (output_flush(&publisher->output))
			return true;
		fall_back(publisher);
	}
	if (!publisher->fallback.file)
		return false;
	print(&publisher->printer, sheet, summary);
	return output_flush(&publisher->fallback);
}

bool publish(struct publisher *publisher, const struct sheet *sheet)
{
	return deliver(publisher, sheet, NULL);
}

void publish_summary(struct publisher *publisher, struct json_object *summary)
{
	deliver(publisher, NULL, summary);
	json_object_put(summary);
}

bool publisher_close(struct publisher *publisher)
{
	output_close(&publisher->fallback);
	return output_close(&publisher->output);
}
