"""Install the programs that the tests need and this machine lacks: Chromium and g++."""

import os
import shutil
import subprocess
import sys

CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome")


def system_chromium() -> str | None:
    return next(filter(None, map(shutil.which, CHROMIUM_NAMES)), None)


def main() -> None:
    missing = [name for name, path in (("chromium", system_chromium()), ("g++", shutil.which("g++"))) if not path]
    if missing and os.geteuid() == 0 and shutil.which("apt-get"):
        quiet = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        subprocess.run(["apt-get", "update", "-qq"], check=False, env=quiet)
        subprocess.run(["apt-get", "install", "-qq", "-y", *missing], check=False, env=quiet, stdout=subprocess.DEVNULL)
    # If this fails too, the tests that need a browser say so: they fail under CI, and are skipped elsewhere.
    if not system_chromium():
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=False)


if __name__ == "__main__":
    main()
