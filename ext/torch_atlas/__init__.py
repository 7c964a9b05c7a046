"""This Sphinx extension turns the registries inside PyTorch into a cross-referenced reference.

A worker process reads and observes torch, and the store keeps what it finds. Each of the features, listed in
``feature_list``, makes pages of plain data from those facts, which ``sphinxext`` and ``cli`` render.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from torch_atlas.version import __version__

if TYPE_CHECKING:
    from sphinx.application import Sphinx

__all__ = ["__version__", "setup"]


def setup(app: Sphinx) -> dict[str, Any]:
    """Register the extension. Sphinx calls this for ``extensions = ["torch_atlas"]``.

    :param app: the running Sphinx application
    :returns: the extension's metadata
    """
    # Imported here so that the command line and the worker start without Sphinx.
    from torch_atlas.sphinxext.wiring import register

    return {"version": __version__, **register(app)}
