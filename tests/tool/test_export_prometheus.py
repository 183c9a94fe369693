# SPDX-License-Identifier: GPL-2.0
"""Prometheus scrapes kinperf export while nginx serves, restarts, and serves again."""
import http.client
import json
import signal
import socket
import time
import unittest
import urllib.parse

from actors import ACTOR
from exporters import ExportTest
from harness import DEADLINE, SCALE, SERVERS, needs_servers

ACCEPTS = "syscalls:sys_enter_accept4"
REQUESTS = 300
NGINX = SERVERS / "nginx"
NGINX_CONFIG = """
daemon off; worker_processes 2; pid {0}/nginx.pid;
events {{}}
http {{
    access_log off; client_body_temp_path {0}; proxy_temp_path {0}; fastcgi_temp_path {0};
    uwsgi_temp_path {0}; scgi_temp_path {0};
    server {{ listen 127.0.0.1:{1}; return 200 "hello"; }}
}}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def fetch(port, path):
    """The body, or None while nothing is served there."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=DEADLINE)
    try:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.read() if response.status == 200 else None
    except ConnectionRefusedError:
        return None
    finally:
        connection.close()


@unittest.skipIf(SCALE == "short", "Prometheus is slow to start in a guest; set KINPERF_SCALE=full")
@needs_servers
class Prometheus(ExportTest):
    def start_prometheus(self):
        self.prometheus_port = free_port()
        target = "{}:{}".format(*self.address)
        (self.dir / "prometheus.yml").write_text(json.dumps({
            "global": {"scrape_interval": "1s"},
            "scrape_configs": [{"job_name": "kinperf", "static_configs": [{"targets": [target]}]}],
        }))
        self.start(SERVERS / "prometheus", "--config.file=prometheus.yml",
                   "--storage.tsdb.path=data",
                   f"--web.listen-address=127.0.0.1:{self.prometheus_port}", "--log.level=error")

    def query(self, expression, **parameters):
        """Its first series, or None."""
        body = fetch(self.prometheus_port, "/api/v1/query?" +
                     urllib.parse.urlencode({"query": expression, **parameters}))
        return next(iter(json.loads(body)["data"]["result"]), None) if body else None

    def next_scrape(self):
        """The time of a scrape that began after this call."""
        now = time.time()

        def scraped():
            series = self.query("timestamp(kinperf_target_up)")
            return series and float(series["value"][1]) > now and float(series["value"][1])

        return self.wait_until(scraped, "a scrape")

    def serve_one_life(self):
        """Accepts and CPU seconds by kinperf stat -p, and the seconds exported before it began.

        nginx may still be starting, so those are read on both sides of stat's start.
        """
        clock = "clock_seconds_total", "web", "task-clock"
        earlier_lives = self.scrape()[clock]
        port = free_port()
        (self.dir / "nginx.conf").write_text(NGINX_CONFIG.format(self.dir, port))
        nginx = self.start(NGINX, "-e", "stderr", "-c", self.dir / "nginx.conf")
        self.wait_for("members", "web", 3)
        least_head_start = self.scrape()[clock] - earlier_lives
        stat = self.start("kinperf", "stat", "-x,", "-e", f"{ACCEPTS},task-clock",
                          "-p", nginx.pid, "--", ACTOR)
        self.tell(stat)
        most_head_start = self.scrape()[clock] - earlier_lives
        for _ in range(REQUESTS):
            self.assertEqual(fetch(port, "/"), b"hello")
        self.next_scrape()
        nginx.send_signal(signal.SIGQUIT)
        self.finish(nginx)
        self.wait_for("target_up", "web", 0)
        accepts, msec = [float(row.split(",")[0]) for row in self.finish(stat).stderr.splitlines()]
        self.next_scrape()
        return accepts, msec / 1000, least_head_start, most_head_start

    def test_rate_agrees_with_stat_through_a_restart(self):
        self.start_outsider()
        self.start_export("web=pidfile:nginx.pid", events=f"{ACCEPTS},task-clock")
        self.start_prometheus()
        start = self.next_scrape()
        accepts, seconds, *head_starts = map(sum, zip(self.serve_one_life(), self.serve_one_life()))
        end = self.next_scrape()
        milliseconds = round((end - start) * 1000) + 1

        def over_the_run(function, metric):
            series = self.query(f"{function}(kinperf_{metric}[{milliseconds}ms])", time=end)
            return float(series["value"][1])

        exported = [over_the_run("rate", metric) * (end - start)
                    for metric in ("events_total", "clock_seconds_total")]
        print(f"# accepts and seconds: rate() gives {exported}, stat {[accepts, seconds]}")
        self.assertGreaterEqual(accepts, 2 * REQUESTS)
        self.assertAlmostEqual(exported[0] / accepts, 1, delta=0.01)
        self.assertGreater(exported[1], seconds * 0.95 + head_starts[0])
        self.assertLess(exported[1], seconds * 1.05 + head_starts[1])
        self.assertEqual(over_the_run("resets", "events_total"), 0)
        self.assertEqual(over_the_run("resets", "clock_seconds_total"), 0)
        self.assertGreaterEqual(over_the_run("changes", "target_up"), 2)
