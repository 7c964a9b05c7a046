"""``python -m torch_atlas`` is the ``torch-atlas`` command."""

from torch_atlas.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
