"""Reads each architecture in a process of its own, and keeps its calls, so that a run can go on where it stopped."""

import gc
import multiprocessing
import pickle
import signal
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from architectures.reading import read
from architectures.real_calls import Reading
from torch_atlas.features.models.extract.libraries import import_transformers

_CACHE = Path(__file__).parents[2] / ".cache" / "architectures"
_CPU_SECONDS, _CLOCK_SECONDS = 40, 600


def versions() -> dict[str, str]:
    return {each: metadata.version(each).partition("+")[0] for each in ("torch", "transformers", "timm")}


def _file(name: str) -> Path:
    return _CACHE / "-".join(versions().values()) / f"{name.replace(':', '.')}.pickle"


def kept(name: str) -> Reading | None:
    return pickle.loads(file.read_bytes()) if (file := _file(name)).exists() else None


def read_missing(names: Iterable[str]) -> None:
    if not (missing := [each for each in names if not _file(each).exists()]):
        return
    # The first export imports much, which each fork then has.
    import_transformers()
    read("transformers:llama")
    gc.freeze()
    for name in (each for each in missing if not _file(each).exists()):
        process = multiprocessing.get_context("fork").Process(target=_read_and_keep, args=(name,))
        process.start()
        process.join(_CLOCK_SECONDS)
        process.kill()
        process.join()
        if not _file(name).exists():
            _keep(name, Reading(error=f"It crashed or took too long (exit code {process.exitcode})."))


def _read_and_keep(name: str) -> None:
    gc.disable()
    signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS)
    try:
        reading = read(name)
    except Exception as error:
        reading = Reading(error=f"{type(error).__name__}: {str(error)[:200]}")
    _keep(name, reading)


def _keep(name: str, reading: Reading) -> None:
    file = _file(name)
    file.parent.mkdir(parents=True, exist_ok=True)
    (unfinished := file.with_suffix(".part")).write_bytes(pickle.dumps(reading))
    unfinished.replace(file)
    print(f"{name}: {reading.error or f'{len(reading.calls)} calls'}", flush=True)
