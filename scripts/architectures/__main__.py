"""Read each architecture that has not been read, and write ``recorded/architectures.json``."""

import gc
import os
import sys
import warnings

import environments
from architectures.listed import NAMES


def main() -> None:
    from architectures.keeping import kept, read_missing, versions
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
        python = str(environments.installed(environments.LIBRARIES))
        os.execv(python, [python, "-m", "architectures", "--here"])
    main()
