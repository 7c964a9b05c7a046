"""Write native's config to default_backend_config.txt, or pass arguments on to `torch-atlas backend-config`."""

import sys

from torch_atlas.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main(["backend-config", *(sys.argv[1:] or ["native", "-o", "default_backend_config.txt"])]))
