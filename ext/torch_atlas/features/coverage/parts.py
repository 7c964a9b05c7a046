"""The parts that hold exports with other tables than the default one."""

from torch_atlas.core.part import Part
from torch_atlas.features.operators.parts import OPERATORS
from torch_atlas.observe.exports import Exports

TABLE_EXPORTS = Part("table_exports", Exports, "torch_atlas.features.coverage.extract:extract", loader=OPERATORS.loader)
#: Every example with an empty table, which answers most calls for a small table. It only saves time, so it is never
#: observed for a build, and no snapshot holds it.
BARE_EXPORTS = Part("bare_exports", Exports, "", recorded=True)
