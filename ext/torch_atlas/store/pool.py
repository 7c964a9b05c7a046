"""Answers batches of requests on as many cores as there are, each batch in a child process of its own."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from torch_atlas.core.errors import AtlasError
from torch_atlas.core.events import Answer, OnProgress, Progress
from torch_atlas.core.machine import usable_cores
from torch_atlas.core.request import Request
from torch_atlas.store.child import Child

# Each child holds a copy of torch.
_MOST_CHILDREN = 4


def answer_all(
    batches: Sequence[Sequence[Request]],
    answered: Callable[[Request, Answer], None],
    refused: Callable[[Request, AtlasError], None],
    progress: OnProgress | None,
) -> None:
    """The first error ends the others' work, and is raised."""
    total = sum(map(len, batches))
    finished: list[Request] = []
    children: list[Child] = []
    stopping = threading.Event()
    lock = threading.Lock()

    def report(step: Progress) -> None:
        if progress:
            with lock:
                progress(step)

    def serve(batch: Sequence[Request]) -> None:
        with lock:
            if stopping.is_set():
                return
            children.append(child := Child(batch))
        with child:
            answers = child.answers(report)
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
                children.remove(child)

    report(Progress(0, total, "reading torch"))
    with ThreadPoolExecutor(min(usable_cores(), _MOST_CHILDREN)) as pool:
        try:
            for future in as_completed([pool.submit(serve, batch) for batch in batches]):
                future.result()
        finally:
            with lock:
                stopping.set()
                for child in children:
                    child.kill()
