"""Answers batches of requests on as many cores as there are, each batch in a child process of its own."""

import threading
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from torch_atlas.core.errors import AtlasError
from torch_atlas.core.events import Noted, OnProgress, Progress, Reply
from torch_atlas.core.machine import usable_cores
from torch_atlas.core.request import Request
from torch_atlas.store.child import Child

# Each child holds a copy of torch.
_MOST_CHILDREN = 4


class Pool:
    def __init__(self, progress: OnProgress | None) -> None:
        self._progress = progress
        #: The children that have run a loader and wait for more, by the key of their batch. None if none may wait.
        self._waiting: dict[Hashable, Child] | None = None

    @contextmanager
    def keeping_children(self) -> Iterator[None]:
        """Let a child that has loaded torch and the user's code serve later batches too, until the block ends."""
        self._waiting = {}
        try:
            yield
        finally:
            waiting, self._waiting = self._waiting, None
            for child in waiting.values():
                child.close()

    def answer_all(
        self,
        batches: Mapping[Hashable, Sequence[Request]],
        answered: Callable[[Request, Reply], None],
        refused: Callable[[Request, AtlasError], None],
        noted: Callable[[Request, Noted], None],
    ) -> None:
        """Answer every batch. The first error ends the others' work, and is raised."""
        # Imported here because a warm cache answers faster than it loads.
        from concurrent.futures import ThreadPoolExecutor, as_completed

        total = sum(map(len, batches.values()))
        finished: list[Request] = []
        working: list[Child] = []
        stopping = threading.Event()
        lock = threading.Lock()

        def report(step: Progress) -> None:
            if self._progress:
                with lock:
                    self._progress(step)

        def hear(request: Request, news: Progress | Noted) -> None:
            return noted(request, news) if isinstance(news, Noted) else report(news)

        def serve(key: Hashable, batch: Sequence[Request]) -> None:
            with lock:
                if stopping.is_set():
                    return
                working.append(child := (self._waiting or {}).pop(key, None) or Child(batch))
            answers = child.answers(batch, hear)
            for request in batch:
                try:
                    answer = next(answers)
                except AtlasError as error:
                    # A child that we killed says nothing about its request.
                    if not stopping.is_set():
                        refused(request, error)
                    raise
                answered(request, answer)
                finished.append(request)
                report(Progress(len(finished), total, "reading torch"))
            with lock:
                working.remove(child)
            if self._waiting is not None and batch[-1].loader and not stopping.is_set():
                self._waiting[key] = child
            else:
                child.close()

        report(Progress(0, total, "reading torch"))
        with ThreadPoolExecutor(min(usable_cores(), _MOST_CHILDREN)) as threads:
            try:
                for future in as_completed([threads.submit(serve, *each) for each in batches.items()]):
                    future.result()
            finally:
                with lock:
                    stopping.set()
                    for child in working:
                        child.kill()
                threads.shutdown()
                for child in working:
                    child.close()
