"""The pytest plugin through which `assay test --pytest` lists cases, and runs them one at a time in a warm interpreter.

It runs in the user's Python, so it needs only the standard library and pytest 7 or newer. The variable ASSAY_PYTEST
holds its settings. With "listing" it writes the cases to that file. Otherwise it reads orders from the pipe "orders"
and writes news to the pipe "news", both as one JSON object a line.
"""

from __future__ import annotations

import collections
import contextlib
import gc
import hashlib
import json
import os
import sys
from collections.abc import Generator, Iterator
from typing import IO, Any

import pytest

# A pytest that a test starts must not take itself for a worker.
SETTINGS: dict[str, str] = json.loads(os.environ.pop("ASSAY_PYTEST"))
os.environ.pop("PYTHONPATH", None)
if SETTINGS["python_path"]:
    os.environ["PYTHONPATH"] = SETTINGS["python_path"]

REFUSED = {
    "collectonly": "--collect-only runs nothing; use --dry-run",
    "setuponly": "--setup-only and --setup-plan run no test",
    "setupplan": "--setup-only and --setup-plan run no test",
    "usepdb": "--pdb needs a terminal; use assay run -- pytest",
    "trace": "--trace needs a terminal; use assay run -- pytest",
    "lf": "--last-failed differs from worker to worker; use --rerun-failed",
    "stepwise": "--stepwise differs from worker to worker; use --stop-on-failure",
}
MOST_CACHED_BYTES = 256 << 20


def clean(text: str) -> str:
    return text.encode("utf-8", "backslashreplace").decode()


def keys_of(items: list[pytest.Item]) -> Iterator[str]:
    """Short names that are the same in every worker, whatever an id holds, and though a case may be collected twice."""
    seen: collections.Counter[str] = collections.Counter()
    for item in items:
        seen[item.nodeid] += 1
        yield f"{hashlib.sha256(clean(item.nodeid).encode()).hexdigest()[:32]}.{seen[item.nodeid]}"


def argument_of(item: pytest.Item, marker_name: str) -> str | None:
    marker = item.get_closest_marker(marker_name)
    return None if marker is None else ",".join(str(each) for each in (*marker.args, *marker.kwargs.values()))


def describe(item: pytest.Item, key: str) -> dict[str, Any]:
    labels = sorted({marker.name for marker in item.iter_markers()})
    for name in ("gpus", "gpu_memory"):
        value = argument_of(item, name)
        if value:
            labels.append(f"{name}={value}")
    group = argument_of(item, "xdist_group")
    return {"name": clean(item.nodeid), "key": key, "labels": labels, "locks": [] if group is None else [group]}


def reason_of(report: pytest.TestReport | pytest.CollectReport) -> str:
    if isinstance(report.longrepr, tuple):
        text = report.longrepr[2].replace("Skipped: ", "", 1)
    else:
        crash = getattr(report.longrepr, "reprcrash", None)
        text = crash.message if crash is not None else report.longreprtext.strip().rpartition("\n")[2].lstrip("E ")
    return clean(text.strip().partition("\n")[0][:500])


def judge(reports: list[pytest.TestReport]) -> tuple[str, str]:
    """A case's outcome and its reason. Plugins for subtests and reruns add reports, of which the last is the case's."""
    for report in reports:
        if report.failed:
            return "failed", ("" if report.when == "call" else f"error in {report.when}: ") + reason_of(report)
    deciding = [each for each in reports if each.when == "call" or (each.when == "setup" and each.skipped)]
    if not deciding or not (deciding[-1].passed or deciding[-1].skipped):
        return "failed", "pytest reported no result for it"
    last = deciding[-1]
    if hasattr(last, "wasxfail"):
        return "xfailed" if last.skipped else "xpassed", clean(str(last.wasxfail)[:500])
    return ("skipped", reason_of(last)) if last.skipped else ("passed", "")


class DeviceMemory:
    """PyTorch's allocator, where the tests have started it. Short cases end between two of assay's samples."""

    @staticmethod
    def runtime() -> Any:  # noqa: ANN401
        cuda = getattr(sys.modules.get("torch"), "cuda", None)
        return cuda if cuda is not None and cuda.is_initialized() is True else None

    def begin(self) -> None:
        self.held_before = 0
        with contextlib.suppress(Exception):
            if self.runtime():
                self.runtime().reset_peak_memory_stats()
                self.held_before = self.runtime().memory_reserved()

    def end(self) -> dict[str, Any]:
        """Tells the case's peak, and gives cached memory back to the other workers on the device."""
        try:
            cuda = self.runtime()
            if not cuda:
                return {}
            peak = int(cuda.max_memory_reserved())
            if peak == 0:
                return {}  # synchronising would create a context that the tests never needed
            cuda.synchronize()
            if cuda.memory_reserved() > MOST_CACHED_BYTES:
                cuda.empty_cache()
            if cuda.memory_reserved() > self.held_before + MOST_CACHED_BYTES:
                for name in ("last_exc", "last_value", "last_traceback"):  # a failure's frames hold its tensors
                    vars(sys).pop(name, None)
                gc.collect()
                cuda.empty_cache()
            return {"peak": peak}
        except Exception:
            # After a fault in a kernel every later call fails, so the next case needs a new interpreter.
            return {"spoiled": True}


@contextlib.contextmanager
def output_into(log: IO[str], wanted: bool) -> Iterator[None]:
    saved = {number: os.dup(number) for number in (1, 2) if wanted}
    for number in saved:
        os.dup2(log.fileno(), number)
    try:
        yield
    finally:
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(Exception):
                stream.flush()
        for number, copy in saved.items():
            os.dup2(copy, number)
            os.close(copy)


class Worker:
    def __init__(self, wishes: dict[str, Any]) -> None:
        self.wishes = wishes
        self.uncollected: list[pytest.CollectReport] = []
        self.reports: list[pytest.TestReport] = []
        self.memory = DeviceMemory()

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self.uncollected.append(report)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.reports.append(report)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if "listing" in SETTINGS:
            self.write_listing(session)
        else:
            with open(SETTINGS["orders"], encoding="utf-8") as orders, open(SETTINGS["news"], "w") as self.news:
                self.serve(session, orders)
        return True

    def write_listing(self, session: pytest.Session) -> None:
        cases = [describe(item, key) for item, key in zip(session.items, keys_of(session.items))]  # noqa: B905
        for report in self.uncollected:
            cases.append({"name": clean(report.nodeid) or ".", report.outcome: reason_of(report) or report.outcome})
        with open(SETTINGS["listing"], "w") as listing:
            json.dump({"cases": cases, **self.wishes}, listing)

    def tell(self, event: str, **details: object) -> None:
        # Tests may leave json patched, so the encoder is the one that was there at the start.
        self.news.write(ENCODE({"event": event, **details}) + "\n")
        self.news.flush()

    def serve(self, session: pytest.Session, orders: IO[str]) -> None:
        places = {key: place for place, key in enumerate(keys_of(session.items))}
        items: list[pytest.Item | None] = [*session.items, None]
        last: tuple[pytest.Item, str] | None = None
        self.tell("ready", failing=session.testsfailed > 0)
        while True:
            order = DECODE(orders.readline() or "{}")
            place = places.get(order.get("key"))
            if order and place is None:
                self.tell_absence(order["file"])
                continue
            item = None if place is None else items[place]
            if last is not None:
                self.tear_down(*last, item)
            if item is None or place is None:
                return
            self.tell("begun")
            self.run(item, items[place + 1], order["log"])
            last = item, order["log"]

    def tell_absence(self, file: str) -> None:
        for report in self.uncollected:
            if report.skipped and (file + "/").startswith(report.nodeid + "/"):
                return self.tell("result", outcome="uncollected", reason=reason_of(report))
        self.tell("result", outcome="absent", reason="")

    def run(self, item: pytest.Item, following: pytest.Item | None, log_path: str) -> None:
        """Fixtures are torn down as if pytest's own next case followed. `tear_down` does the rest if another does."""
        self.reports.clear()
        self.memory.begin()
        with open(log_path, "a", encoding="utf-8", errors="backslashreplace") as log:
            with output_into(log, item.config.getoption("capture") == "no"):
                item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
            for title, text in self.reports[-1].sections if self.reports else []:
                log.write(f"---- {title} ----\n{text}\n")
            for report in self.reports:
                if report.longrepr:
                    log.write((reason_of(report) if isinstance(report.longrepr, tuple) else report.longreprtext) + "\n")
        outcome, reason = judge(self.reports)
        if verdict := item.session.shouldfail or item.session.shouldstop:
            self.tell("problem", reason=clean(str(verdict)[:500]))
        no_setup = any(report.failed and report.when == "setup" for report in self.reports)
        self.tell("result", outcome=outcome, reason=reason, no_setup=no_setup, **self.memory.end())

    def tear_down(self, item: pytest.Item, log_path: str, following: pytest.Item | None) -> None:
        """As in pytest, an error in a wider fixture's teardown belongs to the last case that used the fixture."""
        for _ in item.listchain():  # before version 7.3, pytest stops at the first scope that raises
            call = pytest.CallInfo.from_call(lambda: item.session._setupstate.teardown_exact(following), "teardown")
            if call.excinfo is None:
                return
            with open(log_path, "a", encoding="utf-8", errors="backslashreplace") as log:
                log.write(f"{call.excinfo.getrepr(style='short')}\n")
            self.tell("late", reason="error in teardown: " + clean(call.excinfo.exconly().partition("\n")[0][:500]))


ENCODE, DECODE = json.JSONEncoder().encode, json.JSONDecoder().decode


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, None, None]:
    """Takes over the options that concern the whole run, before pytest and its plugins act on them."""
    options = vars(config.option)
    wishes = {
        "most_failures": options.get("maxfail") or 0,
        "junit": os.path.expanduser(os.path.expandvars(options.get("xmlpath") or "")),
        "refusal": next((why for name, why in REFUSED.items() if options.get(name)), ""),
    }
    options.update(maxfail=0, xmlpath=None, usepdb=False, trace=False)
    if "numprocesses" in options:
        options.update(numprocesses=0, dist="no", distload=False, tx=[])
    if options.get("basetemp"):
        os.makedirs(options["basetemp"], exist_ok=True)
        options["basetemp"] = os.path.join(options["basetemp"], SETTINGS["name"])  # pytest empties it
    config.addinivalue_line("markers", "gpus(count): how many GPUs assay gives the test; 0, a number or 'all'")
    config.addinivalue_line("markers", "gpu_memory(size): lets the test share a GPU as far as memory goes, as in '4G'")
    config.pluginmanager.register(Worker(wishes), "assay-worker")
    yield
