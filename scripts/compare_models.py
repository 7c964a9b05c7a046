"""Compare what `torch-atlas model` foresees for ten models with really running them, and print a table.

The exit status is 1 if a model failed on a runtime against which nothing was known.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import environments
from sample_models import MODELS
from torch_atlas.features.runtimes.records import RUNTIMES, Deployment
from torch_atlas.features.runtimes.scripts import comparing

_RUNTIMES = ("onnx", "executorch-portable")
_HERE = Path(__file__).parent
_TRYING = """
import contextlib, io, json, logging, sys, warnings
import torch
from sample_models import MODELS
from torch_atlas.features.runtimes.runners import FRONT_ENDS
warnings.simplefilter("ignore")
logging.disable(logging.CRITICAL)
exec(FRONT_ENDS[sys.argv[1]]["run"].source)
outcomes = {}
for name, make in MODELS.items():
    model, inputs = make()
    outcomes[name] = "raises"
    with contextlib.suppress(Exception), contextlib.redirect_stdout(io.StringIO()):
        results = run(model, inputs)
        outcomes[name] = "differs"
        exec(sys.argv[2])
        outcomes[name] = "matches"
print(json.dumps(outcomes))
"""


def _json_of(*command: str | Path) -> Any:
    done = subprocess.run(command, cwd=_HERE, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr[-2000:])
    return json.loads(done.stdout)


def really(runtime: str) -> Any:
    environment = RUNTIMES[runtime].environment
    assert environment is not None
    return _json_of(environments.installed(environment), "-c", _TRYING, runtime, comparing(Deployment()))


def foreseen(outlook: dict[str, list[dict[str, object]]]) -> str:
    failing = [f"{'fails' if each['always'] else 'may fail'}: `{each['call']}`" for each in outlook["fails"]]
    return "; ".join([*(f"missing `{each}`" for each in outlook["missing"]), *failing]).replace("aten.", "")


def main() -> int:
    targets = [f"sample_models:{name}" for name in MODELS]
    said = _json_of(sys.executable, "-m", "torch_atlas", "model", *targets, "--json")["models"]
    outcomes = {runtime: really(runtime) for runtime in _RUNTIMES}
    print("| Model |", *(f"{RUNTIMES[each].title}: foreseen | really |" for each in _RUNTIMES))
    print("|---" * (1 + 2 * len(_RUNTIMES)) + "|")
    surprises = 0
    for name, target in zip(MODELS, targets, strict=True):
        pairs = [(foreseen(said[target]["op_sets"][each]), outcomes[each][name]) for each in _RUNTIMES]
        surprises += sum(not warning and outcome != "matches" for warning, outcome in pairs)
        print(f"| {name} |", *(f"{warning or 'nothing'} | {outcome} |" for warning, outcome in pairs))
    return 1 if surprises else 0


if __name__ == "__main__":
    raise SystemExit(main())
