"""The part that holds the backward of every overload."""

import dataclasses
from functools import partial

from torch_atlas.calls.call import Call, Choice
from torch_atlas.core.part import Part
from torch_atlas.features.export.parts import TRACES, with_the_projects
from torch_atlas.observe.backward import BACKWARD, Backward
from torch_atlas.observe.report import Seen, Survey


class Backwards(Survey[Choice, Backward], frozen=True):
    """Each call but the typical one needs a further operator, or fails where the typical one does not."""

    def of(self, overload: str) -> list[Seen[Backward]]:
        """List the backward of each call. An overload that has no call gets one entry that says why."""
        if overload in self.targets and not self.calls_of(overload):
            return [Seen(Call(overload), Backward("not-run", self.targets[overload].reason))]
        return self.seen(BACKWARD, overload, Backward)


BACKWARDS = Part(
    "backwards",
    Backwards,
    "torch_atlas.features.training.extract:extract",
    packages=TRACES.packages,
    loader=TRACES.loader,
    recorded=True,
    assemble=partial(with_the_projects, record=Backwards),
)
#: The same without what a project adds, which would run the user's operators.
TORCHS_BACKWARDS = dataclasses.replace(BACKWARDS, assemble=None)
