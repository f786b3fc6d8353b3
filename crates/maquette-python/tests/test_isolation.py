"""The child process in which a Ray actor draws."""

import faulthandler
from collections.abc import Callable, Iterator

import models
import pytest

import maquette
from maquette._isolation import Drawn, IsolatedRenderer, Job, Order


class Trap(bytes):
    """A model's bytes that make the child call a function as it receives them, as a faulty decoder might."""

    call: tuple[Callable[..., object], tuple[object, ...]]

    def __reduce__(self) -> tuple[Callable[..., object], tuple[object, ...]]:
        return self.call


def trap(function: Callable[..., object], *arguments: object) -> Job:
    content = Trap()
    content.call = function, arguments
    return Job("trap", content)


def good(number: int) -> Job:
    return Job(f"good-{number}", models.tetrahedron(number + 1))


def told(outcomes: Iterator[Drawn | maquette.Error]) -> list[str | None]:
    # A tar file starts with the name of its first entry.
    return [one.tar.partition(b"/")[0].decode() if isinstance(one, Drawn) else one.code for one in outcomes]


@pytest.fixture
def isolated() -> Iterator[IsolatedRenderer]:
    isolated = IsolatedRenderer(Order({"size": 16}, jobs=3), time_limit=60)
    yield isolated
    isolated.close()


def test_a_crash_costs_only_its_model(isolated: IsolatedRenderer) -> None:
    jobs = [good(0), trap(faulthandler._sigsegv), good(2), Job("none", "none.glb"), good(4)]  # type: ignore[attr-defined]
    assert told(isolated.render(jobs)) == ["good-0", "CRASHED", "good-2", "IO_ERROR", "good-4"]


def test_one_child_serves_batch_after_batch_and_is_replaced_if_killed(isolated: IsolatedRenderer) -> None:
    assert told(isolated.render([good(0)])) == ["good-0"]
    child = isolated._child
    assert child is not None
    assert (told(isolated.render([good(1)])), isolated._child) == (["good-1"], child)
    child.process.kill()
    assert told(isolated.render([good(2)])) == ["good-2"]
    assert not child.folder.exists()


def test_an_abandoned_batch_does_not_leak_into_the_next(isolated: IsolatedRenderer) -> None:
    next(isolated.render([good(0), good(1), good(2)]))
    assert told(isolated.render([good(3), good(4)])) == ["good-3", "good-4"]


def test_a_child_that_cannot_start_blames_no_model() -> None:
    with pytest.raises(maquette.Error) as failure:
        next(IsolatedRenderer(Order({"adapter": "no such GPU"}, jobs=1), time_limit=60).render([good(0)]))
    assert failure.value.code == "ADAPTER_NOT_FOUND"


def test_a_reserved_gpu_is_not_replaced_by_the_cpu() -> None:
    with pytest.raises(maquette.Error, match="would draw on the CPU"):
        next(IsolatedRenderer(Order({"adapter": "llvmpipe"}, jobs=1, needs_gpu=True), time_limit=60).render([good(0)]))
