"""Write decomposition_registry_util.cpp here, or pass arguments on to `torch-atlas jit-decompositions`."""

import sys

from torch_atlas.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main(["jit-decompositions", *(sys.argv[1:] or ["-o", "."])]))
