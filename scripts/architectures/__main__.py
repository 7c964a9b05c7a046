"""Read each architecture that has not been read, and write ``recorded/architectures.json``."""

import gc
import os
import sys
import warnings

import environments
from torch_atlas.features.runtimes.records import Virtualenv

#: timm asks for torchvision, which must stay out, so all that these need is named.
_ENVIRONMENT = Virtualenv(
    "architectures",
    {"transformers": "5.27.1", "timm": "1.0.32", "scipy": "1.17.1", "huggingface_hub": "2.8.0", "tokenizers": "0.23.3"}
    | {"safetensors": "0.8.0", "regex": "2026.12.28", "tqdm": "4.70.2", "kernels": "0.19.3", "typer": "0.30.1"}
    | {"httpx2": "2.18.4", "httpcore2": "2.18.4", "anyio": "4.16.0", "h11": "0.16.0", "truststore": "0.10.5"}
    | {"click": "8.5.1", "pydantic": "2.14.4", "pydantic_core": "2.50.5", "annotated_types": "0.8.0"}
    | {"typing_inspection": "0.4.5", "tomlkit": "0.15.3"},
    bare=True,
)


def main() -> None:
    from architectures.keeping import kept, read_missing, versions
    from architectures.listed import NAMES
    from architectures.summing import summed, text_of
    from torch_atlas.calls.architectures import FILE

    warnings.simplefilter("ignore")
    gc.set_threshold(100_000)
    read_missing(NAMES)
    readings = {name: reading for name in NAMES if (reading := kept(name)) and not reading.error}
    record, faults = summed(readings, versions())
    FILE.write_text(text_of(record), encoding="utf-8")
    print(*faults, *(f"not read: {name}" for name in NAMES if name not in readings), sep="\n")
    print(f"{len(readings)} architectures, {sum(len(each.forms) for each in record.usage.values())} forms")


if __name__ == "__main__":
    if sys.argv[1:] != ["--here"]:
        python = str(environments.installed(_ENVIRONMENT))
        os.execv(python, [python, "-m", "architectures", "--here"])
    main()
