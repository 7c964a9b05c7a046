"""Works out what each real architecture needs that an op set lacks, and so what to write next."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from torch_atlas.calls.architectures import real_architectures
from torch_atlas.core.grouping import by_key
from torch_atlas.features.coverage.analysis import CallVerdict, Coverage
from torch_atlas.features.coverage.exports import default_exports
from torch_atlas.features.coverage.ranking import Needs, Step, steps_for
from torch_atlas.features.operators.index import functional_form

_MOST_STEPS = 20


def overloads_by_architecture(*, decomposed: bool) -> list[Needs]:
    """List the overloads that export records for each architecture, or those that the default table leaves."""
    known = real_architectures()
    usages = ((name, each) for name, each in known.usage.items() if not name.startswith("torch."))
    found = by_key((place, name) for name, each in usages for place in (each.decomposed if decomposed else each.direct))
    return [frozenset(found.get(place, ())) for place in range(len(known.architectures))]


class Plan:
    """Foresees each architecture's export from those of its overloads' real calls. No architecture is exported."""

    def __init__(self, coverage: Coverage) -> None:
        self._coverage = coverage
        self._calls: dict[str, list[tuple[CallVerdict, Needs]]] = {}
        pairs = zip(*(overloads_by_architecture(decomposed=each) for each in (False, True)), strict=True)
        foreseen = [self._needs(recorded, left) if left else None for recorded, left in pairs]
        self.needs = [each for each in foreseen if each is not None]
        self.complete = self.needs.count(frozenset())
        #: For so many, what the table makes of some overload is not known.
        self.unknown = len(foreseen) - len(self.needs)

    def _needs(self, recorded: Needs, left: Needs) -> Needs | None:
        """Return what an architecture lacks, or None if that is unknown. The default table leaves ``left`` of it."""
        coverage, lacking, explained = self._coverage, set[str](), set[str]()
        for name in recorded:
            for verdict, by_default in self._calls_of(name):
                if name in coverage.native:
                    explained |= by_default
                # It cannot have made a call of which the default table leaves something that it does not have.
                if by_default <= left and verdict.status != "unknown":
                    explained |= by_default
                    lacking.update(verdict.lacking)
        for name in left - explained - coverage.native:
            if name not in coverage.entries:
                lacking.add(name)
            elif (found := coverage.standings.get(name)) and found.main and found.status != "unknown":
                lacking.update(found.main.lacking)
            else:
                return None
        return frozenset(lacking)

    def _calls_of(self, name: str) -> list[tuple[CallVerdict, Needs]]:
        """Judge an overload's real calls, or else its typical one, and give what the default table leaves of each."""
        if name not in self._calls:
            defaults = {call.id: each for call, each in default_exports(self._coverage.catalog).exports(name)}
            verdicts = self._coverage.verdicts(name) if name in self._coverage.standings else []
            real = [each for each in verdicts if each.call.origin == "model"] or verdicts[:1]
            pairs = ((each, defaults[each.call.id]) for each in real)
            self._calls[name] = [(each, frozenset(found.operators)) for each, found in pairs if not found.error]
        return self._calls[name]

    @cached_property
    def unlocks(self) -> dict[str, list[str]]:
        """Give, for each overload, the functional overloads that lack it and nothing else."""
        coverage, gains = self._coverage, defaultdict(list)
        for name in coverage.names("missing"):
            only, *more = coverage.standings[name].blockers
            if not more and name != only and functional_form(coverage.catalog, name) == name:
                gains[only].append(name)
        return dict(gains)

    def steps(self) -> Iterator[Step]:
        """Yield what the architectures need, and then the overloads that only make others reachable."""
        yield from steps_for(self.needs)
        rest = self.unlocks.keys() - frozenset[str]().union(*self.needs)
        yield from map(Step, sorted(rest, key=lambda name: (-len(self.unlocks[name]), name)))

    def next_steps(self) -> list[Step]:
        """List the first steps, and go on as far as the first that completes an architecture."""
        found: list[Step] = []
        for step in self.steps():
            if len(found) >= _MOST_STEPS and (any(each.completes for each in found) or not step.needed_by):
                break
            found.append(step)
        return found
