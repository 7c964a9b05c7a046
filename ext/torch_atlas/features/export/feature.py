"""What export adds to the site. Its results are in the traces, since it shares their examples."""

from torch_atlas.core.feature import Feature
from torch_atlas.features.export import escapes, what_was_run

FEATURE = Feature(pages=(escapes.pages, what_was_run.pages))
