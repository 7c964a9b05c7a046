"""Store the facts of one torch release: python scripts/add_release.py 2.9.1"""

from torch_atlas.features.history.add_release import main

if __name__ == "__main__":
    raise SystemExit(main())
