"""Every feature is listed here, and nowhere else."""

from torch_atlas.core.feature import parts_of
from torch_atlas.features.collecting import feature as collecting
from torch_atlas.features.coverage import feature as coverage
from torch_atlas.features.devices import feature as devices
from torch_atlas.features.dtypes import feature as dtypes
from torch_atlas.features.export import feature as export
from torch_atlas.features.history import feature as history
from torch_atlas.features.models import feature as models
from torch_atlas.features.modes import feature as modes
from torch_atlas.features.op_sets import feature as op_sets
from torch_atlas.features.operators import feature as operators
from torch_atlas.features.python_api import feature as python_api
from torch_atlas.features.quantization.benchmarks import feature as benchmarks
from torch_atlas.features.quantization.fx import feature as fx
from torch_atlas.features.quantization.pt2e import feature as pt2e
from torch_atlas.features.reports import feature as reports
from torch_atlas.features.runtimes import feature as runtimes
from torch_atlas.features.training import feature as training
from torch_atlas.site import search
from torch_atlas.site.errors import feature as errors
from torch_atlas.site.guide import feature as guide
from torch_atlas.site.operator_pages import feature as operator_pages

#: In reading order: that of their pages, and of what they add to the pages of others.
FEATURES = (
    guide.FEATURE,
    operators.FEATURE,
    operator_pages.FEATURE,
    python_api.FEATURE,
    errors.FEATURE,
    export.FEATURE,
    training.FEATURE,
    fx.FEATURE,
    pt2e.FEATURE,
    dtypes.FEATURE,
    reports.FEATURE,
    devices.FEATURE,
    op_sets.FEATURE,
    runtimes.FEATURE,
    modes.FEATURE,
    coverage.FEATURE,
    models.FEATURE,
    collecting.FEATURE,
    history.FEATURE,
    benchmarks.FEATURE,
    search.FEATURE,
)
PARTS = parts_of(FEATURES)
SETTINGS = tuple(each for feature in FEATURES for each in feature.settings)
OBJECT_TYPES = {each.kind: each for feature in FEATURES for each in feature.object_types}
