"""The one list of features."""

from torch_atlas.core.feature import parts_of
from torch_atlas.features.api import feature as api
from torch_atlas.features.benchmarks import feature as benchmarks
from torch_atlas.features.coverage import feature as coverage
from torch_atlas.features.decompositions import feature as decompositions
from torch_atlas.features.dtypes import feature as dtypes
from torch_atlas.features.errors import feature as errors
from torch_atlas.features.export import feature as export
from torch_atlas.features.guide import feature as guide
from torch_atlas.features.history import feature as history
from torch_atlas.features.models import feature as models
from torch_atlas.features.op_sets import feature as op_sets
from torch_atlas.features.operator_pages import feature as operator_pages
from torch_atlas.features.operators import feature as operators
from torch_atlas.features.quantization import feature as quantization
from torch_atlas.features.quantizers import feature as quantizers
from torch_atlas.features.runtimes import feature as runtimes
from torch_atlas.features.search import feature as search
from torch_atlas.features.support import feature as support
from torch_atlas.features.torchscript import feature as torchscript
from torch_atlas.features.training import feature as training

#: In reading order: that of their pages, and of what they add to the pages of others.
FEATURES = (
    guide.FEATURE,
    operators.FEATURE,
    operator_pages.FEATURE,
    api.FEATURE,
    torchscript.FEATURE,
    errors.FEATURE,
    decompositions.FEATURE,
    export.FEATURE,
    training.FEATURE,
    quantization.FEATURE,
    quantizers.FEATURE,
    dtypes.FEATURE,
    op_sets.FEATURE,
    runtimes.FEATURE,
    support.FEATURE,
    coverage.FEATURE,
    models.FEATURE,
    history.FEATURE,
    benchmarks.FEATURE,
    search.FEATURE,
)
PARTS = parts_of(FEATURES)
OBJECT_TYPES = {each.kind: each for feature in FEATURES for each in feature.object_types}
