"""Rows for the web page."""

import json
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from urllib.parse import quote
from urllib.request import ProxyHandler, Request, build_opener

from bench import Bench
from measure import Program, cpu_seconds, medians, resident_mib
from table import Row, under

from .sweep import furnished, summary

PAGES = (
    "/ /needs /list /list?q=%23home /list?q=report /list?q=is:done /findings/1 /week /runs /search?q=report /notes /digests /health "
    "/jobs /spending /ledger /metrics /api/priority /runs/1 /runs/1/patch /approvals/2"
).split()
SETTLE = 3


@dataclass(frozen=True)
class Site:
    pid: int
    port: int
    token: str

    def fetch(self, path: str, body: bytes | None = None) -> str:
        request = Request(f"http://127.0.0.1:{self.port}{path}", body, {"Authorization": f"Bearer {self.token}"})
        with build_opener(ProxyHandler({})).open(request) as response:
            text: str = response.read().decode()
            return text

    def seconds(self, path: str, body: bytes | None, _run: int) -> float:
        start = time.perf_counter()
        self.fetch(path, body)
        return time.perf_counter() - start

    def stay_open(self) -> None:
        """Does what a visible page does, until the server goes."""
        with suppress(OSError):
            while stamp := re.search('data-stamp="([^"]+)"', self.fetch("/")):
                self.fetch(f"/live?since={stamp[1]}")


@contextmanager
def serving(lodge: Program, *args: str) -> Iterator[Site]:
    lodge.output("config", "set", "web.port", "0")
    with lodge.running(*args) as process:
        while not (port := re.search(r"(?:127\.0\.0\.1:|on port )(\d+)\D", lodge.log.read_text())):
            if process.poll() is not None:
                raise lodge.failure("served no page")
            time.sleep(0.05)
        yield Site(process.pid, int(port[1]), json.loads(lodge.output("web", "--port", port[1], "--json"))["token"])


def pages(bench: Bench) -> Iterator[Row]:
    for size in bench.options.sizes:
        lodge = furnished(bench, size)
        lodge.output("vault", "reindex")
        with serving(lodge, "web") as site:
            note = f"/note?path={quote(str(lodge.folder / 'lodge/vault/parcel.md'))}"
            times = {path: medians(partial(site.seconds, path, None))[0] for path in PAGES}
            times["/note"] = medians(partial(site.seconds, note, None))[0]
            times["/act"] = medians(partial(site.seconds, "/act", b"text=collect+the+parcel"))[0]
        yield from summary(bench, "web requests", size, times)


def idle(bench: Bench) -> Iterator[Row]:
    lodge, seconds = bench.lodge(bench.largest), bench.options.idle_seconds
    lodge.output("config", "set", "web.serve", "true")
    with serving(lodge, "serve") as site:
        threading.Thread(target=site.stay_open, daemon=True).start()
        time.sleep(SETTLE)
        before = cpu_seconds(site.pid)
        time.sleep(seconds)
        work = f"idle daemon with a page open for {seconds:g} s, {bench.largest:,} stored"
        yield under(f"{work}: memory", resident_mib(site.pid), 20, "MiB")
        yield under(f"{work}: CPU", 100 * (cpu_seconds(site.pid) - before) / seconds, 0.1, "% of a core")
