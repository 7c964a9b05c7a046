"""Calls a program's main function in this process, and leaves the process as it was."""

import gc
import io
import logging
import os
import subprocess
import sys
import tempfile
import warnings
from contextlib import ExitStack, chdir, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

import jinja2

_TESTS = Path(__file__).resolve().parent.parent
_OURS = (sys.prefix, sys.base_prefix, str(_TESTS.parent))
_ADDED_BY_PYTEST = (str(_TESTS), str(_TESTS.parent / "scripts"), str(Path(sys.executable).parent), "")
_compile, _TEMPLATES = jinja2.Environment.compile, {}


def call(main, arguments, env=None, cwd=None):
    """Return what ``python -m`` would have printed, and its status, as ``subprocess.run`` does.

    Code that the program runs, such as a conf.py, may change a module with ``mock.patch(...).start()``. That is undone.
    """
    arguments = list(map(str, arguments))
    with ExitStack() as stack:
        # These are files, so that what a fork prints is kept too.
        out, err = (
            stack.enter_context(tempfile.TemporaryFile("a+", buffering=1, encoding="utf-8", errors=errors))
            for errors in ("strict", "backslashreplace")
        )
        with chdir(cwd or os.curdir), redirect_stdout(out), redirect_stderr(err), _as_a_new_interpreter(env or {}):
            try:
                status = main(arguments)
            except SystemExit as leaving:
                status = leaving.code or 0
        out.seek(0)
        err.seek(0)
        return subprocess.CompletedProcess(arguments, status, out.read(), err.read())


@contextmanager
def _as_a_new_interpreter(env):
    modules, collects, threshold = set(sys.modules), gc.isenabled(), gc.get_threshold()
    path = [str(Path.cwd()), *(each for each in sys.path if each not in _ADDED_BY_PYTEST)]
    with ExitStack() as stack:
        stack.enter_context(mock.patch.dict(os.environ, env))
        stack.enter_context(mock.patch.multiple(sys, path=path, path_importer_cache={}, stdin=io.StringIO()))
        stack.enter_context(warnings.catch_warnings())
        stack.callback(mock.patch.stopall)
        # Pytest would keep warnings from standard error, and show some that Python does not.
        warnings.resetwarnings()
        for category in (DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning):
            warnings.simplefilter("ignore", category)
        warnings.showwarning = lambda *warning: sys.stderr.write(warnings.formatwarning(*warning[:4]))
        try:
            yield
        finally:
            (gc.enable if collects else gc.disable)()
            gc.set_threshold(*threshold)
            # The next test may have another module of the same name.
            for name in set(sys.modules) - modules:
                file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
                if isinstance(file, str) and not file.startswith(_OURS):
                    del sys.modules[name]


def _compiled_once(environment, source, *arguments, **options):
    """Compiling a theme's templates is a sixth of a small build."""
    key = source, arguments, *options.items(), environment.block_start_string, *environment.extensions
    if key not in _TEMPLATES:
        _TEMPLATES[key] = _compile(environment, source, *arguments, **options)
    return _TEMPLATES[key]


def sphinx_main(arguments):
    """Run ``sphinx-build``, and forget what Sphinx keeps for the whole process. It restores docutils by itself."""
    from sphinx import locale, pycode
    from sphinx.builders.html import _assets
    from sphinx.cmd.build import build_main

    logger = logging.getLogger("sphinx")
    with (
        mock.patch.multiple(logger, handlers=[], filters=[], propagate=logger.propagate),
        mock.patch.object(jinja2.Environment, "compile", _compiled_once),
    ):
        try:
            return build_main(arguments)
        finally:
            locale.translators.clear()
            pycode.ModuleAnalyzer.cache.clear()
            _assets._file_checksum_inner.cache_clear()
