"""A Sphinx extension that ruins the build at a chosen change to the disk.

MISHAP is "kill", "full" or "brief" (a disk that is full for one file), and AT is the number of the change, or a part
of its path. Without them, each change is listed in the file that LOG names.
"""

import errno
import os
import signal
import sys


def setup(app):
    mishap, at = os.environ.get("MISHAP"), os.environ.get("AT", "")
    # An audit hook cannot be removed, so a build in the process of the tests gets none.
    if not mishap and "LOG" not in os.environ:
        return {"parallel_read_safe": True}
    log = os.open(os.environ.get("LOG", os.devnull), os.O_WRONLY | os.O_CREAT)
    project = os.path.dirname(app.srcdir)  # noqa: PTH120
    state = {"changes": 0, "struck": False}

    def hear(event, arguments):
        opens = event == "open" and arguments[2] & os.O_TRUNC
        path = str(arguments[0]) if opens or event in ("os.rename", "os.remove") else ""
        if not path.startswith(project):
            return
        os.write(log, f"{path}\n".encode())
        state["changes"] += 1
        state["struck"] &= mishap != "brief"
        state["struck"] |= bool(mishap) and (at == str(state["changes"]) or (not at.isdigit() and at in path))
        if state["struck"] and opens:
            # What either mishap leaves of a file that was being written.
            file = os.open(path, os.O_WRONLY | os.O_CREAT)
            os.ftruncate(file, 0)
            os.close(file)
        if state["struck"] and mishap == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        if state["struck"] and opens:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), path)

    sys.addaudithook(hear)
    return {"parallel_read_safe": True}
