"""Renders models in a child process that keeps its renderer, so that a crash or a hang costs one model.

A folder run does the same, but starts a process for each run and takes only paths. This serves many short batches.
"""

from __future__ import annotations

import contextlib
import os
import pickle
import queue
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import weakref
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from maquette._error import Error, Finding, invalid
from maquette._model import load
from maquette._options import Option, split
from maquette._renderer import Renderer

_LONGEST_START = 120
# After these the process cannot be trusted, and the cause may be another of the models that it holds.
_SPOILING = ("GPU_FAILED", "OUT_OF_MEMORY", "CRASHED")


@dataclass(frozen=True)
class Job:
    name: str
    source: str | bytes | None


@dataclass(frozen=True)
class Drawn:
    """A model's views as a WebDataset, and its flaws."""

    tar: bytes
    findings: list[Finding]


@dataclass(frozen=True)
class Order:
    """The options for every model, and how many of them the child works on at once."""

    options: Mapping[str, Option]
    jobs: int
    needs_gpu: bool = False


def serve() -> None:
    """The child. It reads its order and then numbered jobs, and answers each with its findings or its error."""
    # A driver may print lines of its own.
    answers, lock = os.fdopen(os.dup(1), "wb"), threading.Lock()
    os.dup2(2, 1)
    order, folder = pickle.load(sys.stdin.buffer)
    gpu, options = split("gpu", order.options)
    loading, options = split("load", options)

    def answer(number: int | None, outcome: object) -> None:
        with lock:
            pickle.dump((number, outcome), answers)
            answers.flush()

    def draw(number: int, job: Job) -> None:
        try:
            if job.source is None:
                raise invalid("the model has neither a path nor bytes")
            model = load(job.source, files=None, name=job.name, decode_images=True, **loading)
            rendered = renderer.save(model, folder / f"{number}.tar", progress=None, **options)
            answer(number, model.findings + rendered.findings)
        except Exception as error:  # noqa: BLE001
            answer(number, error if isinstance(error, Error) else Error(repr(error), "CRASHED"))

    try:
        choice: dict[str, Any] = gpu
        renderer, threads = Renderer(**choice), ThreadPoolExecutor(order.jobs)
        if order.needs_gpu and renderer.adapter.is_software:
            message = f"the reserved GPU has no graphics driver, and {renderer.adapter.name} would draw on the CPU"
            raise Error(message, "ADAPTER_NOT_FOUND")
        answer(None, renderer.adapter)
        while True:
            threads.submit(draw, *pickle.load(sys.stdin.buffer))
    except Error as error:
        answer(None, error)
    except (EOFError, pickle.UnpicklingError):
        # The parent is done, or dead. Exit handlers can hang while other threads are inside a driver.
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)


def _read_answers(pipe: IO[bytes], answers: queue.SimpleQueue[Any]) -> None:
    with pipe, contextlib.suppress(EOFError, pickle.UnpicklingError):
        while True:
            answers.put(pickle.load(pipe))
    answers.put(None)


def _write_messages(pipe: IO[bytes], messages: queue.SimpleQueue[Any]) -> None:
    with contextlib.suppress(OSError), pipe:
        for message in iter(messages.get, None):
            pickle.dump(message, pipe)
            pipe.flush()


def _end(process: subprocess.Popen[bytes], messages: queue.SimpleQueue[Any], folder: Path) -> None:
    messages.put(None)
    process.kill()
    process.wait()
    shutil.rmtree(folder, ignore_errors=True)


class _Child:
    """Other threads use its pipes, so that a child which has stopped cannot block the parent."""

    def __init__(self, order: Order) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="maquette-"))
        script = "import sys; sys.path[:] = sys.argv[1:]; from maquette._isolation import serve; serve()"
        self.process = subprocess.Popen(
            [sys.executable, "-c", script, *sys.path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.messages: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self.answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self.end = weakref.finalize(self, _end, self.process, self.messages, self.folder)
        threading.Thread(target=_write_messages, args=(self.process.stdin, self.messages), daemon=True).start()
        threading.Thread(target=_read_answers, args=(self.process.stdout, self.answers), daemon=True).start()
        self.messages.put((order, self.folder))
        try:
            _, started = self.answers.get(timeout=_LONGEST_START) or (None, None)
        except queue.Empty:
            started = Error(f"the worker process did not start in {_LONGEST_START} s")
        if started is None or isinstance(started, Error):
            error = started or Error(f"the worker process ended before it had started ({self._status()})")
            self.end()
            raise error

    def _status(self) -> str:
        code = self.process.wait()
        return f"signal {-code}" if code < 0 else f"exit status {code}"

    def next_answer(self, seconds: float, time_limit: float) -> tuple[int, Drawn | Error] | Error:
        """A job's number and outcome, or else the error that has made this process useless."""
        try:
            answer = self.answers.get(timeout=min(max(seconds, 0), threading.TIMEOUT_MAX))
        except queue.Empty:
            return Error(f"took longer than the time limit of {time_limit:g} s", "TIME_LIMIT")
        if answer is None:
            return Error(f"ended the process that was working on it ({self._status()})", "CRASHED")
        number, outcome = answer
        if not isinstance(outcome, Error):
            written = self.folder / f"{number}.tar"
            outcome = Drawn(written.read_bytes(), outcome)
            written.unlink()
        return outcome if isinstance(outcome, Error) and outcome.code in _SPOILING else (number, outcome)


class IsolatedRenderer:
    """It raises `Error` only if the child cannot start, for which no model is to blame."""

    def __init__(self, order: Order, time_limit: float) -> None:
        self._order, self._time_limit = order, time_limit
        self._child: _Child | None = None

    def close(self) -> None:
        if self._child:
            self._child.end()
        self._child = None

    def render(self, jobs: Sequence[Job]) -> Iterator[Drawn | Error]:
        """Yields the outcome of each job, in order. The models that a failed child held are tried again, each alone."""
        waiting, suspects = deque(range(len(jobs))), set[int]()
        held: dict[int, float] = {}
        finished: dict[int, Drawn | Error] = {}
        if self._child and self._child.process.poll() is not None:
            self.close()
        try:
            for turn in range(len(jobs)):
                while turn not in finished:
                    child = self._child = self._child or _Child(self._order)
                    while waiting and len(held) < (1 if suspects & {waiting[0], *held} else self._order.jobs):
                        number = waiting.popleft()
                        held[number] = time.monotonic()
                        child.messages.put((number, jobs[number]))
                    left = min(held.values()) + self._time_limit - time.monotonic()
                    answer = child.next_answer(left, self._time_limit)
                    if not isinstance(answer, Error):
                        del held[answer[0]]
                        finished[answer[0]] = answer[1]
                        continue
                    self.close()
                    # Even a lone model gets a second try, since the process may have been killed from outside.
                    if len(held) == 1 and (held.keys() <= suspects or answer.code == "TIME_LIMIT"):
                        finished[held.popitem()[0]] = answer
                    suspects.update(held)
                    waiting.extendleft(sorted(held, reverse=True))
                    held.clear()
                yield finished.pop(turn)
        finally:
            # Their answers would be taken for those of the next batch.
            if held:
                self.close()
