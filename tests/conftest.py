import compileall
import gc
import os
import shutil
from importlib.metadata import version

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

from support import forks
from support.commands import ROOT, sphinx
from support.facts import SNAPSHOT, live_facts
from support.sites import Project, Site
from support.small import small_snapshot
from torch_atlas.store import child

IS_PINNED = version("torch").startswith("2.13.")

os.environ["TORCH_ATLAS_CACHE"] = str(ROOT / ".cache" / "tests")
os.environ["OFFLINE"] = "1"
# Hundreds of processes load the package, and PYTHONDONTWRITEBYTECODE would have each compile it.
compileall.compile_dir(ROOT / "ext", quiet=1)
# With torch loaded, a collection at the usual threshold takes much of an export's time.
gc.set_threshold(100_000)
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
forks.install()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        # With the pinned torch, all that is slow to observe is recorded.
        if "full_site" in item.fixturenames or ("full_facts" in item.fixturenames and not IS_PINNED):
            item.add_marker(pytest.mark.full)
        if item.get_closest_marker("pinned") and not IS_PINNED:
            item.add_marker(pytest.mark.skip("it states facts of torch 2.13"))
        item.add_marker(pytest.mark.xdist_group(_group_of(item)))
    # The long groups go first, so that the short ones even out the end.
    slow = {_group_of(item) for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: (_group_of(item) != "full", _group_of(item) not in slow))


def _group_of(item):
    """One worker takes a whole group, so that no fixture is made twice and none waits for the full site."""
    return "full" if "full_site" in item.fixturenames else f"{item.path.parent.name}.{item.path.stem}"


def pytest_collection_finish():
    # Torch is loaded by now, and stays. No collection need look at it again.
    gc.freeze()


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture
def new_interpreters(monkeypatch):
    """Start each worker as the product does, and not as a fork."""
    monkeypatch.setattr(child, "start_worker", forks.start_interpreter)


@pytest.fixture(scope="session")
def facts():
    return live_facts()


@pytest.fixture(scope="session")
def full_site(shared_folder, full_facts):
    """Our own site, built as `make html` builds it."""
    source = shutil.copytree(
        ROOT / "docs", shared_folder / "docs", ignore=shutil.ignore_patterns("_build", "reference")
    )
    output = shared_folder / "served" / "en" / "latest"
    sphinx(source, output, "-W", env={"SITE_URL": "https://example.org/en/latest/", "PYTHONHASHSEED": "1"})
    return Site(output, source)


@pytest.fixture(scope="session")
def full_facts(shared_folder):
    """On a torch with nothing recorded, one worker observes it all for both."""
    with FileLock(shared_folder / "full.lock"):
        (facts := live_facts()).prepare_all()
    return facts


@pytest.fixture(scope="session")
def small_file(shared_folder):
    path = shared_folder / "small.json"
    with FileLock(shared_folder / "small.lock"):
        if not path.exists():
            SNAPSHOT.write(path, small_snapshot(live_facts()))
    return path


@pytest.fixture(scope="session")
def small(small_file):
    return SNAPSHOT.read(small_file)


@pytest.fixture
def project(tmp_path, small):
    """A Sphinx project that builds the reference from the cut-down snapshot."""
    return Project(tmp_path, small)


@pytest.fixture
def host(tmp_path):
    """A Sphinx project that reads the installed torch, and generates no pages."""
    return Project(tmp_path)
