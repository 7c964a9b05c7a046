"""Runs probes in isolation, skips what is known, and keeps what they observe."""

import logging
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

import msgspec

from torch_atlas.calls.call import Call, Choice
from torch_atlas.core.events import Noted, Request
from torch_atlas.document.visible import visible_json
from torch_atlas.observe.observation import Observation
from torch_atlas.observe.report import AnySurvey, Report
from torch_atlas.worker import progress
from torch_atlas.worker.isolation import Guard, LostStepError, Memory, run_isolated, unprepared
from torch_atlas.worker.messages import error_text
from torch_atlas.worker.progress import encoded

Task = TypeVar("Task")
R = TypeVar("R")
C = TypeVar("C", bound=Choice)
S = TypeVar("S", bound=AnySurvey)
T = TypeVar("T", bound=Observation)

_PROBE_SECONDS = 120


def failure(kind: type[T], error: Exception, describe: Callable[[Exception], str] = error_text, **more: Any) -> T:
    """Return the observation of a step that raised, crashed or hung. ``describe`` words an error that was raised."""
    if isinstance(error, LostStepError):
        return kind(error.outcome, f"It {error.outcome}: {error}.", **more)
    return kind("raises", describe(error), **more)


class Notebook(Generic[S]):
    """Collects the observations of one request. ``record`` is the type of the survey that answers it."""

    def __init__(self, request: Request, record: type[S], cores: int | None = None) -> None:
        self._cores = cores
        self._memory: Memory = "free" if request.sees_devices else "capped"
        # Export, and much that builds on it, logs each failure at length before it raises.
        logging.disable(logging.CRITICAL)
        #: What earlier runs observed.
        self.earlier: S = msgspec.json.decode(request.known or "{}", type=record)
        self._is_followed = bool(request.known)
        self._noted: dict[str, dict[str, Observation]] = {}
        #: In a fork, what the task at hand has observed.
        self._of_task: list[tuple[str, str, Observation]] | None = None

    def known(self, probe: str, call: Call, kind: type[T]) -> T | None:
        """Return what an earlier run observed, which then counts for this one too."""
        if found := self.earlier.find(probe, call, kind):
            self.note(probe, call, found)
        return found

    def recall(self, probe: str, call: Call, observation: Observation) -> None:
        """Count an observation that an earlier run made under another probe's name for this probe too."""
        self._noted.setdefault(probe, {})[call.id] = observation

    def once(self, probe: str, call: Call, kind: type[T], observe: Callable[[], T]) -> T:
        """Observe a call, unless an earlier run has."""
        return self.known(probe, call, kind) or self.note(probe, call, observe())

    def note(self, probe: str, call: Call, observation: T) -> T:
        self._keep(probe, call.id, observation)
        return observation

    def _keep(self, probe: str, key: str, observation: Observation) -> None:
        if self._of_task is not None:
            self._of_task.append((probe, key, observation))
            return
        self._noted.setdefault(probe, {})[key] = observation
        if self._is_followed and self.earlier.observations.get(probe, {}).get(key) != observation:
            progress.send(Noted(probe, key, msgspec.Raw(visible_json(encoded(observation)))))

    def run(self, work: Callable[[Task, Guard], R], tasks: Sequence[Task], what: str) -> list[R | LostStepError]:
        """Run the tasks as ``run_isolated`` does, and keep what they note."""

        def noting(task: Task, guard: Guard) -> tuple[R, list[tuple[str, str, Observation]]]:
            self._of_task = []
            return work(task, guard), self._of_task

        def arrived(answer: tuple[R, list[tuple[str, str, Observation]]]) -> None:
            for each in answer[1]:
                self._keep(*each)

        answers = run_isolated(noting, tasks, what, self._cores, arrived, memory=self._memory)
        return [each if isinstance(each, LostStepError) else each[0] for each in answers]

    def in_batches(
        self, work: Callable[[list[Task], Guard], list[R]], tasks: Sequence[Task], what: str, size: int
    ) -> list[R | LostStepError]:
        """Run the tasks so many at a time, and return the result of each."""
        batches = [list(tasks[start : start + size]) for start in range(0, len(tasks), size)]
        results: list[R | LostStepError] = []
        for batch, answer in zip(batches, self.run(work, batches, what), strict=True):
            results += [answer] * len(batch) if isinstance(answer, LostStepError) else answer
        return results

    def choose(self, work: Callable[[str, Guard], C], targets: Sequence[str], kind: type[C], what: str) -> dict[str, C]:
        """Run a task for each target that chooses its calls, and may observe them as it goes."""
        found = (
            kind(reason=unprepared(each)) if isinstance(each, LostStepError) else each
            for each in self.run(work, targets, what)
        )
        return dict(zip(targets, found, strict=True))

    def observe(
        self,
        probe: str,
        groups: Sequence[Sequence[Call]],
        kind: type[T],
        work: Callable[[list[Call], Guard], list[T]],
        what: str,
        batch_size: int = 1,
    ) -> list[T]:
        """Run a probe on the first call of each group, whose calls are the same program and so share the result."""

        def shared(group: Sequence[Call], observation: T) -> T:
            for call in group:
                self.note(probe, call, observation)
            return observation

        def observed(batch: list[Sequence[Call]], guard: Guard) -> list[T]:
            return list(map(shared, batch, work([group[0] for group in batch], guard)))

        known = [next(filter(None, (self.known(probe, call, kind) for call in group)), None) for group in groups]
        rest = [group for group, each in zip(groups, known, strict=True) if not each]
        new = iter(self.in_batches(observed, rest, what, batch_size))
        return [
            shared(group, kind("not-run", unprepared(each)) if isinstance(each, LostStepError) else each)
            for group, each in zip(groups, (each or next(new) for each in known), strict=True)
        ]

    def survey(self, **fields: Any) -> S:
        """Return all that was noted, as the answer to the request."""
        noted = {probe: dict(sorted(seen.items())) for probe, seen in sorted(self._noted.items())}
        return type(self.earlier)(reports=(Report(observations=noted),), **fields)


def observe_calls(request: Request, probe: Callable[[Call], T], record: type[S], kind: type[T]) -> S:
    """Answer the request of a part that ``probe_part`` made. The probe goes by the part's name."""

    def guarded(calls: list[Call], guard: Guard) -> list[T]:
        try:
            with guard.step("the probe", _PROBE_SECONDS):
                return [probe(*calls)]
        except Exception as error:
            return [failure(kind, error)]

    notebook, groups = Notebook(request, record), msgspec.json.decode(request.options, type=list[list[Call]])
    notebook.observe(request.part, groups, kind, guarded, f"observing {request.part}")
    return notebook.survey()
