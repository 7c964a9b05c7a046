"""This runs the ``torch-atlas`` command as a process of its own, as ``python -m torch_atlas`` does."""

import gc


def run() -> int:
    """Run the command with no garbage collection: the process is short, and its objects hold few cycles."""
    gc.disable()
    from torch_atlas.cli.main import main

    status = main()
    # Python would otherwise walk every record once more as it exits.
    gc.freeze()
    return status


if __name__ == "__main__":
    raise SystemExit(run())
