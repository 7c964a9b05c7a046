"""The script that puts one call through a runtime. The extractor runs these same pieces."""

import re
from collections.abc import Mapping
from functools import cache
from textwrap import indent

from msgspec.structs import replace

from torch_atlas.calls.call import Call
from torch_atlas.calls.scripts import model_class, setup_lines
from torch_atlas.document.elements import Listing
from torch_atlas.features.runtimes.records import Deployment

RELATIVE, ABSOLUTE = 1e-3, 1e-4
_BLANK_LINES = re.compile(r"(?<=\n)\n+")

RUNNING = "results = run(model, inputs)"
COMPARING = f"""\
expected = torch.utils._pytree.tree_leaves(model(*inputs))
# A runtime may put the buffers that it changed before the results.
for ours, theirs in zip(expected, results[-len(expected):], strict=True):
    ours = torch.view_as_real(ours.resolve_conj()) if ours.is_complex() and not theirs.is_complex() else ours
    torch.testing.assert_close(theirs, ours, rtol={RELATIVE}, atol={ABSOLUTE}, equal_nan=True, check_dtype=False)"""
_RUNNING_AND_COMPARING = f"if (results := run(model, inputs)) is not None:\n{indent(COMPARING, '    ')}"


def setup(call: Call, deployment: Deployment) -> str:
    """Return Python that leaves ``model`` and ``inputs``. The model holds the inputs that a real one would."""
    values = {name: value.replace(".mT", ".mT.contiguous()") for name, value in call.inputs.items()}
    held = [name for place, name in enumerate(values) if place in deployment.held]
    changed = [name for place, name in enumerate(values) if place in deployment.changed]
    given = {name: value for name, value in values.items() if name not in held}
    members = dict(call.members)
    for name in held:
        is_learnt = name not in changed and not name.startswith(("running", "window"))
        members[name] = (
            f"torch.nn.Parameter({values[name]}, requires_grad=False)"
            if is_learnt
            else f"torch.nn.Buffer({values[name]})"
        )
    first = [f"{name} = self.{name}" for name in held]
    first += (
        f"{name} = {name}.clone()  # In a model, what is changed is no input." for name in changed if name in given
    )
    result = call.expression
    if deployment.returns == "nothing" and changed:
        first, result = [*first, result], changed[0]
    elif deployment.returns == "several":
        result = f"[each for each in torch.utils._pytree.tree_leaves({result}) if torch.is_tensor(each)]"
    deployed = replace(call, expression=result, inputs=given, members=members)
    return "\n".join([model_class(deployed, first), "\n\ntorch.manual_seed(0)", *setup_lines(deployed)])


def script(call: Call, deployment: Deployment, runner: str) -> str:
    compares = "    return " in runner and not deployment.random
    last = f"{RUNNING}\n{COMPARING}" if compares else "run(model, inputs)"
    return f"import torch\n{runner}\n\n\n{setup(call, deployment)}\n{last}"


def script_of_all(call: Call, deployment: Deployment, runners: Mapping[str, str]) -> Listing:
    """Return the script for several runtimes, of which its argument chooses one.

    It is not highlighted: thousands of them would take a third of a build.
    """
    if len(runners) == 1:
        return Listing(script(call, deployment, *runners.values()), "text")
    opening = _choosing(runners)
    made = f"{opening}\n\n\n{setup(call, deployment)}"
    if deployment.random:
        return Listing(f"{made}\nrun(model, inputs)", "text", (opening,))
    return Listing(f"{made}\n{_RUNNING_AND_COMPARING}", "text", (opening, _RUNNING_AND_COMPARING))


def _choosing(runners: Mapping[str, str]) -> str:
    first, *others = runners
    choice = f"runtime = sys.argv[1] if sys.argv[1:] else {first!r}  # or {', '.join(others)}"
    branches = "\nel".join(f"if runtime == {name!r}:\n{_as_branch(runner)}" for name, runner in runners.items())
    return f"import sys\n\nimport torch\n\n{choice}\n{branches}"


@cache
def _as_branch(runner: str) -> str:
    return indent(_BLANK_LINES.sub("", runner), "    ")
