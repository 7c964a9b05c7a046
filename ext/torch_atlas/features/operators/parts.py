"""The part that holds every overload."""

from torch_atlas.core.part import Part
from torch_atlas.core.project import Project
from torch_atlas.features.operators.records import Operators, ScriptOverloads


def with_tables(project: Project, name: str) -> Project:
    """A table's module may register operators, and its keys may name some that the dispatcher lacks."""
    return project.narrowed(tables=project.tables)


OPERATORS = Part(
    "operators",
    Operators,
    "torch_atlas.features.operators.extract.operators:extract",
    settings=with_tables,
    loader="torch_atlas.worker.live_tables:live_tables",
)
#: The process of the other quick parts that have its loader. Together they take about as long as it does.
BESIDE_OPERATORS = "beside operators"


SCRIPT_OVERLOADS = Part(
    "script_overloads",
    ScriptOverloads,
    "torch_atlas.features.operators.extract.torchscript:extract",
    settings=OPERATORS.settings,
    process=BESIDE_OPERATORS,
    loader=OPERATORS.loader,
)
