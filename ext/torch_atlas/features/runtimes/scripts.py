"""Writes the script that puts one call through a runtime. The extractor runs these same pieces."""

import re
from collections.abc import Mapping
from functools import cache
from textwrap import indent

from msgspec.structs import replace

from torch_atlas.calls.call import Call
from torch_atlas.calls.scripts import model_class, setup_lines
from torch_atlas.calls.signs import as_statement
from torch_atlas.document.elements import Listing
from torch_atlas.features.runtimes.records import Deployment
from torch_atlas.observe.observation import TOLERANCES

_BLANK_LINES = re.compile(r"(?<=\n)\n+")


def running(cure: str = "") -> str:
    """Return Python that leaves ``results``. After a cure, ``model`` is again the one to compare them with."""
    ran = "results = run(model, inputs)"
    return f"original, keywords = model, {{}}\n{cure}\n{ran}\nmodel = original" if cure else ran


def tolerances(deployment: Deployment) -> dict[str, float]:
    dtypes = {"float32", *(each.dtype for each in deployment.boundary)}
    relative, absolute = next(pair for dtype, pair in TOLERANCES.items() if dtype in dtypes)
    return {"rtol": relative, "atol": absolute}


def comparing(deployment: Deployment) -> str:
    within = ", ".join(f"{name}={value}" for name, value in tolerances(deployment).items())
    return f"""\
expected = torch.utils._pytree.tree_leaves(model(*inputs))
# A runtime may put the buffers that it changed before the results.
for ours, theirs in zip(expected, results[-len(expected):], strict=True):
    torch.testing.assert_close(theirs, ours, {within}, equal_nan=True, check_dtype=False)"""


def setup(call: Call, deployment: Deployment) -> str:
    """Return Python that leaves ``model`` and ``inputs``. The model holds the inputs that a real one would."""
    values = {name: value.replace(".mT", ".mT.contiguous()") for name, value in call.inputs.items()}

    def at(places: tuple[int, ...]) -> list[str]:
        return [name for place, name in enumerate(values) if place in places]

    held, changed = at(deployment.held), at(deployment.changed)
    given = {name: value for name, value in values.items() if name not in held}
    members = dict(call.members)
    for name in held:
        is_learnt = name not in changed and not name.startswith(("running", "window"))
        made = f"Parameter({values[name]}, requires_grad=False)" if is_learnt else f"Buffer({values[name]})"
        members[name] = f"torch.nn.{made}"
    first = [f"{name} = self.{name}" for name in held]
    first += (
        f"{name} = {name} if {name}.is_complex() else torch.complex({name}[..., 0], {name}[..., 1])"
        for name in at(deployment.complex_inputs)
    )
    cloned = (name for name in changed if name in given)
    first += (f"{name} = {name}.clone()  # In a model, what is changed is no input." for name in cloned)
    result = call.expression
    if deployment.returns == "nothing" and changed:
        first, result = [*first, as_statement(result)], changed[0]
    deployed = replace(call, expression=_as_returned(result, deployment), inputs=given, members=members)
    model = "Model()" + ".layers" * deployment.is_sequence + ".eval()" * (not deployment.is_training)
    definitions = "\n\n\n".join(filter(None, [call.preamble, model_class(deployed, first)]))
    return "\n".join([definitions, "\n\ntorch.manual_seed(0)", *setup_lines(deployed, model)])


def _as_returned(result: str, deployment: Deployment) -> str:
    """Make a call's result into real tensors, and only those that a model reads."""
    resolving = ".resolve_conj()" if deployment.complex_results == "conjugate" else ""
    if deployment.returns == "several":
        each = f"torch.view_as_real(each{resolving}) if each.is_complex() else " * bool(deployment.complex_results)
        return f"[{each}each for each in torch.utils._pytree.tree_leaves({result}) if torch.is_tensor(each)]"
    result += "[0]" * (deployment.returns == "first")
    return f"torch.view_as_real({result}{resolving})" if deployment.complex_results else result


def script(call: Call, deployment: Deployment, runners: Mapping[str, str], cure: str = "") -> Listing:
    """Return the script for these runners, each by its name. If there are several, its argument chooses one.

    It is not highlighted: thousands of them would take a third of a build.
    """
    (first, runner), *others = runners.items()
    ending = "run(model, inputs)"
    if not deployment.random:
        ending = f"if (results := run(model, inputs)) is not None:\n{indent(comparing(deployment), '    ')}"
    if cure:
        comparison = "" if deployment.random else f"\nif results is not None:\n{indent(comparing(deployment), '    ')}"
        ending = running(cure) + comparison
    if not others:
        return Listing(f"import torch\n{runner}\n\n\n{setup(call, deployment)}\n{ending}", "text")
    opening = _choosing(first, tuple(sorted(runners.items())))
    shared = (opening,) if deployment.random else (opening, ending)
    return Listing(f"{opening}\n\n\n{setup(call, deployment)}\n{ending}", "text", shared)


@cache
def _choosing(default: str, runners: tuple[tuple[str, str], ...]) -> str:
    others = ", ".join(name for name, _ in runners if name != default)
    choice = f"# The others are {others}.\nruntime = sys.argv[1] if sys.argv[1:] else {default!r}"
    branches = (f"if runtime == {name!r}:\n{indent(_BLANK_LINES.sub('', runner), '    ')}" for name, runner in runners)
    return f"import sys\n\nimport torch\n\n{choice}\n" + "\nel".join(branches)
