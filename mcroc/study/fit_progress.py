"""What a study says on the standard error while it fits."""

from types import TracebackType
from typing import Self

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from mcroc.study.workers import Task

SLOW_SECONDS = 30.0  # a fit is named after this long, and again each time that its time has doubled


def progress_bar(*, shown: bool) -> Progress:
    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn())
    console = Console(stderr=True, quiet=not shown)  # rich 13 ends even a disabled bar with a new line
    return Progress(*columns, console=console, disable=not shown, redirect_stdout=False)


class FitProgress:
    """A bar, the names of slow fits, and at Ctrl-C those of the fits under way. A task's tag names its fit."""

    def __init__(self, total: int, *, shown: bool, doing: str = "fitting", what: str = "Fits") -> None:
        self._doing, self._what = doing, what
        self._shown = shown and total > 0
        self._bar = progress_bar(shown=self._shown)
        self._counter = self._bar.add_task(doing.capitalize(), total=total)
        self._under_way: dict[Task, float] = {}
        self._named_at: dict[Task, float] = {}

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._bar.stop()
        if isinstance(error, KeyboardInterrupt):
            for task, seconds in self._under_way.items():
                line = f"Interrupted while {self._doing} {task.tag}, after {seconds:.0f} s."
                error.add_note(line)
                self._say(line)

    def advance(self, n_fits: int) -> None:
        self._bar.advance(self._counter, n_fits)

    def watch(self, under_way: dict[Task, float]) -> None:
        self._under_way = under_way
        self._named_at = {task: self._named_at.get(task, 0.0) for task in under_way}
        for task, seconds in under_way.items():
            if seconds >= max(SLOW_SECONDS, 2 * self._named_at[task]):
                self._named_at[task] = seconds
                self._say(f"Still {self._doing} {task.tag}, after {seconds:.0f} s.")

    def conclude(self, n_reused: int, n_made: int) -> None:
        self._say(f"{self._what}: {n_reused} reused, {n_made} made.")

    def _say(self, line: str) -> None:
        if self._shown:
            self._bar.console.out(line, highlight=False)
