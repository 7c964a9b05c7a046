"""Declares the part and the setting that hold a project's reports."""

from torch_atlas.core.feature import Feature
from torch_atlas.features.reports.index import REPORTS, SETTING

FEATURE = Feature(parts=(REPORTS,), settings=(SETTING,))
