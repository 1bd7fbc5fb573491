"""A progress bar with the time left, which the code that does the work finds without being handed it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

_CURRENT: ContextVar[Callable[[str, int], None] | None] = ContextVar("progress", default=None)


def advance(step: str, amount: int) -> None:
    """Tell the open bar, if there is one, that `amount` more is done."""
    if report := _CURRENT.get():
        report(step, amount)


@contextmanager
def part(name: str, total: int) -> Iterator[None]:
    """A share of the open bar, under one name. It counts as done at the end, however little was reported."""
    outer, left = _CURRENT.get(), total

    def report(_: str, amount: int) -> None:
        nonlocal left
        amount = min(amount, left)
        left -= amount
        if outer:
            outer(name, amount)

    token = _CURRENT.set(report)
    try:
        report(name, 0)
        yield
        report(name, left)
    finally:
        _CURRENT.reset(token)


@contextmanager
def progress(total: int, show: bool = True) -> Iterator[None]:
    """One bar for a whole run. A log file gets a line for each tenth instead."""
    console = Console(stderr=True)
    is_live = console.is_terminal or console.is_jupyter
    left = TimeRemainingColumn()
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        left,
        "left",
    )
    with Progress(
        *columns,
        console=console,
        redirect_stdout=False,
        redirect_stderr=False,
        transient=True,
        disable=not (show and is_live),
        refresh_per_second=2,
    ) as bar:
        identifier = bar.add_task("Starting", total=total)
        task = bar.tasks[0]

        def report(step: str, amount: int) -> None:
            before = 10 * task.completed // total
            bar.update(identifier, description=step, advance=amount)
            if show and not is_live and 10 * task.completed // total > before:
                console.out(f"{task.percentage:3.0f}%  {left.render(task).plain} left  {step}", highlight=False)

        token = _CURRENT.set(report)
        try:
            yield
        finally:
            _CURRENT.reset(token)
