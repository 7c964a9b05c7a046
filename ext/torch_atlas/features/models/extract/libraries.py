"""Imports transformers and timm, which are no dependencies of ours, so that they download and report nothing."""

import functools
import importlib.util
import os
import sys
from typing import Any
from unittest import mock

import torch

from torch_atlas.core.errors import AtlasError
from torch_atlas.worker.interpreter import kept_for_good

_TORCHVISION = ("", ".ops", ".ops.misc", ".transforms", ".transforms.functional", ".datasets")


def _require(package: str, target: str) -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    if not importlib.util.find_spec(package):
        raise AtlasError(f"{target} needs {package}, which is not installed. Run `pip install {package}`.")


def go_offline() -> None:
    """Keep the libraries from downloading: a configuration may name a backbone, or a kernel, on the Hub."""
    os.environ["HF_HUB_OFFLINE"] = "1"
    importlib.import_module("huggingface_hub.constants").HF_HUB_OFFLINE = True  # type: ignore[attr-defined]


def import_timm(target: str = "timm:NAME") -> Any:
    """Import timm without torchvision, which its models do not use, and which loads beside few builds of torch."""
    _require("timm", target)
    absent = mock.MagicMock(FrozenBatchNorm2d=type("FrozenBatchNorm2d", (torch.nn.Module,), {}))
    for each in ("ToTensor", "RandomCrop"):
        setattr(absent, each, object)
    names = [] if "torchvision" in sys.modules else [f"torchvision{each}" for each in _TORCHVISION]
    sys.modules.update(dict.fromkeys(names, absent))
    try:
        with kept_for_good():
            return importlib.import_module("timm")
    finally:
        for each in names:
            del sys.modules[each]


def import_transformers(target: str = "transformers:TYPE") -> Any:
    _require("transformers", target)
    return _transformers()


@functools.cache
def _transformers() -> Any:
    # Some of its models have a backbone from timm.
    if has_timm := importlib.util.find_spec("timm"):
        import_timm()
    with kept_for_good():
        transformers = importlib.import_module("transformers")
        if has_timm:
            # It would take timm to be missing wherever torchvision is.
            checks = transformers.utils.import_utils
            checks.BACKENDS_MAPPING["timm"] = (lambda: True, "")
            transformers.utils.is_timm_available = checks.is_timm_available = lambda: True
        importlib.import_module("transformers.modeling_utils")
    transformers.logging.set_verbosity_error()
    return transformers
