"""What default export leaves of a user's model."""

from torch_atlas.core.record import Record


class ExportedModel(Record, frozen=True):
    #: For each overload, the number of calls in each submodule. The model itself is the empty path.
    calls: dict[str, dict[str, int]] = {}

    @property
    def counts(self) -> dict[str, int]:
        return {name: sum(places.values()) for name, places in self.calls.items()}
