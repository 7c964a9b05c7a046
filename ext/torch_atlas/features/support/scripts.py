"""The script that puts one call through a runtime. The extractor runs these same pieces."""

import re
from collections.abc import Mapping
from functools import cache
from textwrap import indent

from torch_atlas.document.elements import Listing
from torch_atlas.features.support.records import Case

RELATIVE, ABSOLUTE = 1e-3, 1e-4
_BLANK_LINES = re.compile(r"(?<=\n)\n+")

COMPARING = f"""\
expected = torch.utils._pytree.tree_leaves(model(*inputs))
# A runtime may put the buffers that it changed before the results.
for ours, theirs in zip(expected, results[-len(expected):], strict=True):
    ours = torch.view_as_real(ours.resolve_conj()) if ours.is_complex() and not theirs.is_complex() else ours
    torch.testing.assert_close(theirs, ours, rtol={RELATIVE}, atol={ABSOLUTE}, equal_nan=True, check_dtype=False)"""
_RUNNING_AND_COMPARING = f"if (results := run(model, inputs)) is not None:\n{indent(COMPARING, '    ')}"


def setup(case: Case) -> str:
    """It leaves ``model`` and ``inputs``."""
    call = case.call
    values = {name: value.replace(".mT", ".mT.contiguous()") for name, value in call.inputs.items()}
    held = [name for place, name in enumerate(values) if place in case.held]
    changed = [name for place, name in enumerate(values) if place in case.changed]
    given = [name for name in values if name not in held]
    members = [f"self.layer = {call.module}"] if call.module else []
    for name in held:
        is_learnt = name not in changed and not name.startswith(("running", "window"))
        made = f"Parameter({values[name]}, requires_grad=False)" if is_learnt else f"Buffer({values[name]})"
        members.append(f"self.{name} = torch.nn.{made}")
    body = [f"{name} = self.{name}" for name in held]
    body += [
        f"{name} = {name}.clone()  # In a model, what is changed is no input." for name in changed if name in given
    ]
    body += _returning(case, f"{'self.layer' if call.module else ''}{call.expression}", changed)
    return "\n".join(
        [
            "class Model(torch.nn.Module):",
            *([*_method("__init__(self)", ["super().__init__()", *members]), ""] if members else []),
            *_method(f"forward({', '.join(['self', *given])})", body),
            "\n\ntorch.manual_seed(0)",
            *(f"{name} = {values[name]}" for name in given),
            f"model, inputs = Model(), ({', '.join(given)}{',' if len(given) == 1 else ''})",
            *(["model(*inputs)  # The first call makes its weights."] if call.lazy else []),
        ]
    )


def _method(signature: str, body: list[str]) -> list[str]:
    return [f"    def {signature}:", *(f"        {line}" for line in body)]


def _returning(case: Case, expression: str, changed: list[str]) -> list[str]:
    if case.returns == "nothing":
        return [expression, f"return {changed[0]}"]
    if case.returns == "several":
        return [f"return [each for each in torch.utils._pytree.tree_leaves({expression}) if torch.is_tensor(each)]"]
    return [f"return {expression}"]


def script(case: Case, runner: str) -> str:
    compares = "    return " in runner
    last = f"results = run(model, inputs)\n{COMPARING}" if compares and not case.random else "run(model, inputs)"
    return f"import torch\n{runner}\n\n\n{setup(case)}\n{last}"


def script_of_all(case: Case, runners: Mapping[str, str]) -> Listing:
    """Return the script for several runtimes, of which its argument chooses one.

    It is not highlighted: thousands of them would take a third of a build.
    """
    if len(runners) == 1:
        return Listing(script(case, *runners.values()), "text")
    opening = _choosing(runners)
    if case.random:
        return Listing(f"{opening}\n\n\n{setup(case)}\nrun(model, inputs)", "text", (opening,))
    return Listing(f"{opening}\n\n\n{setup(case)}\n{_RUNNING_AND_COMPARING}", "text", (opening, _RUNNING_AND_COMPARING))


def _choosing(runners: Mapping[str, str]) -> str:
    first, *others = runners
    choice = f"runtime = sys.argv[1] if sys.argv[1:] else {first!r}  # or {', '.join(others)}"
    branches = "\nel".join(f"if runtime == {name!r}:\n{_as_branch(runner)}" for name, runner in runners.items())
    return f"import sys\n\nimport torch\n\n{choice}\n{branches}"


@cache
def _as_branch(runner: str) -> str:
    return indent(_BLANK_LINES.sub("", runner), "    ")
