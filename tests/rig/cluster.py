"""Two nodes, PostgreSQL, Redis and a Celery worker, behind deploy/nginx.conf with TLS at a sub-path."""

import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.error import URLError

from tests.rig.nginx import ADDRESS, run_nginx, write_certificate
from tests.rig.services import Postgres, Redis
from tests.rig.stack import ROOT, Program, Server, direct, free_port, wait_for


class Celery(Program):
    def __init__(self, node, *arguments):
        self._node, self._arguments = node, arguments
        self.log = node.home / f"{arguments[0]}.log"
        self.start()

    def start(self):
        with self.log.open("ab") as log:
            command = [Path(sys.executable).with_name("celery"), "--app", "config.celery", *self._arguments]
            self.process = subprocess.Popen(
                command, env=self._node.environment, cwd=self._node.home, stdout=log, stderr=log
            )


class Nginx(Program):
    def __init__(self, *arguments):
        self._arguments = arguments
        self.start()

    def start(self):
        self.process = run_nginx(*self._arguments)


class Cluster(ExitStack):
    def __init__(self, home, **settings):
        super().__init__()
        self.home, self._settings = home, settings

    def __enter__(self):
        with ExitStack() as stack:
            self.postgres, self.redis, port = Postgres(), Redis(), free_port()
            stack.callback(self.postgres.close)
            stack.callback(self.redis.close)
            self.url = f"https://{ADDRESS}:{port}/board"
            self.settings = {
                "DATABASE_URL": self.postgres.url,
                "REDIS_URL": self.redis.url,
                "SHELLBOARD_SERVER": self.url,
                "SHELLBOARD_SECRET_KEY": "a key that the nodes of this test share, and that is long enough",
                "SHELLBOARD_OPEN_SIGNUP": "true",
                "SHELLBOARD_METRICS_TOKEN": "metrics",
                "SHELLBOARD_TRUSTED_PROXIES": "127.0.0.0/8",
            } | self._settings
            self.nodes = []
            for number in range(2):
                self.nodes.append(Server(self.home / f"node{number}", **self.settings))
                stack.callback(self.nodes[-1].kill)
            self.worker = Celery(self.nodes[0], "worker", "--concurrency", "1", "--loglevel", "INFO")
            stack.callback(self.worker.kill)
            self.nginx = self._start_nginx(port)
            stack.callback(self.nginx.kill)
            self.ready()
            self.push(stack.pop_all())
        return self

    def ready(self):
        def is_ready(node):
            with suppress(URLError, OSError):
                return direct.open(f"{node.url}/readyz", timeout=15)
            return None

        wait_for(lambda: all(map(is_ready, self.nodes)))

    def _start_nginx(self, port):
        """Hosts go to the first node and all else to the second, while both are up: the opposite of the fast path."""
        write_certificate(certificate := self.home / "site.pem")
        self.certificate = str(certificate)
        text = (ROOT / "deploy/nginx.conf").read_text()
        first, second = (f"127.0.0.1:{node.port}" for node in self.nodes)
        # The threaded WebSocket client can hang on TLS, so Watchers get a plain port. Brokers and Chromium use TLS.
        plain = f"{ADDRESS}:{free_port()}"
        self.plainly = {"via": f"ws://{plain}"}
        for old, new in {
            "127.0.0.1:8421": first,
            "127.0.0.1:8422": second,
            "listen 443": f"listen {plain}; listen {ADDRESS}:{port}",
            "/etc/shellboard/site.pem": self.certificate,
            "/etc/shellboard/site.key": self.certificate,
            "proxy_pass http://shellboard": "proxy_pass http://$side",
        }.items():
            assert old in text
            text = text.replace(old, new)
        text += f"""map $uri $side {{ ~/host hosts; default people; }}
            upstream hosts {{ server {first} max_fails=0; server {second} backup; }}
            upstream people {{ server {second} max_fails=0; server {first} backup; }}"""
        return Nginx(self.home, port, text)
