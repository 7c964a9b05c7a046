"""Gets parts from the cache, and extracts those that it lacks on as many cores as there are."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import msgspec

from torch_atlas.core.events import Progress
from torch_atlas.core.machine import usable_cores
from torch_atlas.core.request import Request
from torch_atlas.store.cache import Cache

if TYPE_CHECKING:
    from torch_atlas.store.child import OnProgress

# Registries depend on what has been imported, so only parts that import the same things share a process.
_SHARED_PROCESS = {
    "operators": "operators",
    "table": "operators",
    "build": "quantization",
    "backend": "quantization",
    "registries": "quantization",
    "probes": "probes",
}
# Each child holds a copy of torch.
_MOST_CHILDREN = 4


class Parts:
    def __init__(self, cache: Cache, progress: "OnProgress | None" = None) -> None:
        self.cache = cache
        self._progress = progress
        self._loaded: dict[bytes, bytes] = {}

    def is_ready(self, request: Request) -> bool:
        key = msgspec.json.encode(request)
        if key not in self._loaded and (data := self.cache.load(request)) is not None:
            self._loaded[key] = data
        return key in self._loaded

    def get(self, request: Request) -> bytes:
        self.prepare([request])
        return self._loaded[msgspec.json.encode(request)]

    def prepare(self, requests: Iterable[Request]) -> None:
        batches: dict[bytes, list[Request]] = {}
        for request in requests:
            if not self.is_ready(request):
                process = _SHARED_PROCESS.get(request.kind, request.label)
                batches.setdefault(msgspec.json.encode([process, request.project]), []).append(request)
        if batches:
            self._extract(list(batches.values()))

    def _extract(self, batches: Sequence[Sequence[Request]]) -> None:
        # Imported here because a warm cache answers faster than these load.
        import threading
        from concurrent.futures import ThreadPoolExecutor, as_completed

        from torch_atlas.store.child import Child

        total = sum(map(len, batches))
        finished: list[Request] = []
        children: list[Child] = []
        stopping = threading.Event()
        lock = threading.Lock()

        def report(step: Progress) -> None:
            if self._progress:
                with lock:
                    self._progress(step)

        def serve(batch: Sequence[Request]) -> None:
            with lock:
                if stopping.is_set():
                    return
                children.append(child := Child(batch))
            with child:
                for request, result in child.results(report):
                    data = self._loaded[msgspec.json.encode(request)] = bytes(result.data)
                    if result.depends is not None:
                        self.cache.store(request, data, result.depends)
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
