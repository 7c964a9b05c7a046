"""What the store asks of the worker."""

from torch_atlas.core.project import Project
from torch_atlas.core.record import Record


class Request(Record, frozen=True):
    part: str
    #: ``package.module:function``. It takes this request and returns the part's record.
    extractor: str
    name: str = ""
    #: Limits the work to these overloads or patterns. Empty means all.
    only: tuple[str, ...] = ()
    project: Project = Project()
    #: JSON that only this extractor understands.
    options: str = ""
    #: See the fields of Part that have these names.
    process: str = ""
    loader: str = ""
    #: It is about PyTorch's own registries, so the worker keeps device plug-ins from loading with torch.
    torch_alone: bool = False
    #: A survey, as JSON, whose observations need not be made again. If it is given, new ones are sent as they come.
    known: str = ""

    @property
    def label(self) -> str:
        return f"{self.part} {self.name}".strip()
