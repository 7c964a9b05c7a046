"""Progress for a log: a line for each quarter of a long job."""

from collections.abc import Callable

from torch_atlas.core.events import Progress


class ProgressLines:
    def __init__(self, write: Callable[[str], None], fewest_steps: int = 1) -> None:
        self._write, self._fewest_steps = write, fewest_steps
        self._quarters: dict[str, int] = {}

    def __call__(self, step: Progress) -> None:
        if step.total < self._fewest_steps or not step.what:
            return
        quarter = 4 * step.done // step.total
        if self._quarters.get(step.what) != quarter:
            self._quarters[step.what] = quarter
            self._write(f"{step.what}... {step.done} of {step.total}")
