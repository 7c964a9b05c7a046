"""Runs the scripts of Python pages in a process that has torch and nothing of ours."""

import ast
import json

from support.commands import python

_RUNNER = """
import contextlib, io, json, logging, sys
import torch
logging.disable(logging.CRITICAL)
results = []
for script in json.load(sys.stdin):
    error = ""
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            exec(script, {"__name__": "__main__"})
        except Exception as raised:
            error = type(raised).__name__
    results.append([printed.getvalue().splitlines(), error])
print(json.dumps(results))
"""


def run_scripts(scripts):
    """For each, the lists of operators that it printed, its other lines, and the class of its error."""
    results = json.loads(python("-c", _RUNNER, input=json.dumps(scripts)).stdout.splitlines()[-1])
    return [
        (
            [[_as_we_name_it(name) for name in ast.literal_eval(line)] for line in lines if line.startswith("[")],
            [line for line in lines if not line.startswith("[")],
            error,
        )
        for lines, error in results
    ]


def _as_we_name_it(name):
    return name if "." in name else f"higher_order.{name}"
