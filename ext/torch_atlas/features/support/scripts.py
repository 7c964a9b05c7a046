"""The script that puts one call through a runtime. The extractor runs these same pieces."""

from torch_atlas.features.api.scripts import input_lines, model_source
from torch_atlas.features.support.records import Case

RELATIVE, ABSOLUTE = 1e-3, 1e-4

COMPARING = f"""\
expected = torch.utils._pytree.tree_leaves(model(*inputs))
# A runtime may put the buffers that it changed before the results.
for ours, theirs in zip(expected, results[-len(expected):], strict=True):
    ours = torch.view_as_real(ours.resolve_conj()) if ours.is_complex() and not theirs.is_complex() else ours
    torch.testing.assert_close(theirs, ours, rtol={RELATIVE}, atol={ABSOLUTE}, equal_nan=True, check_dtype=False)"""


def setup(case: Case) -> str:
    """It leaves ``model`` and ``inputs``."""
    call, names = case.call, list(case.call.inputs)
    *head, last = model_source(call).splitlines()
    expression = last.strip().removeprefix("return ")
    body = [
        f"{names[each]} = {names[each]}.clone()  # In a model, what is changed is no input." for each in case.changed
    ]
    if case.returns == "nothing":
        body += [expression, f"return {names[case.changed[0]]}"]
    elif case.returns == "several":
        body += [f"return [each for each in torch.utils._pytree.tree_leaves({expression}) if torch.is_tensor(each)]"]
    else:
        body += [f"return {expression}"]
    steps = [
        "torch.manual_seed(0)",
        *(line.replace(".mT", ".mT.contiguous()") for line in input_lines(call)),
        f"model, inputs = Model(), ({', '.join(names)}{',' if len(names) == 1 else ''})",
        *(["model(*inputs)  # The first call makes its weights."] if call.lazy else []),
    ]
    return "\n".join([*head, *(f"        {line}" for line in body), "", "", *steps])


def script(case: Case, runner: str) -> str:
    compares = "    return " in runner
    last = f"results = run(model, inputs)\n{COMPARING}" if compares and not case.random else "run(model, inputs)"
    return f"import torch\n{runner}\n\n\n{setup(case)}\n{last}"
