"""Declares what FX quantization, its registries and its engines add to the site."""

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.directive import Directive, DirectiveCall
from torch_atlas.core.environment import Environment
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.facts import Facts
from torch_atlas.core.feature import Feature, ObjectType
from torch_atlas.core.project import BUILTIN_BACKENDS, Project, Setting
from torch_atlas.core.spellings import KindRules
from torch_atlas.document.elements import counted
from torch_atlas.features.operators.slots import OPERATOR_OPENING
from torch_atlas.features.python_api.index import API_RELATED
from torch_atlas.features.quantization.fx import backends, command, matrix, pattern_pages
from torch_atlas.features.quantization.fx.parts import PROBES
from torch_atlas.features.quantization.patterns import engines, fuser_errors, python_names, registries
from torch_atlas.features.quantization.patterns.index import PATTERN_CARD, pattern_index
from torch_atlas.features.quantization.patterns.parts import BACKENDS, REGISTRIES


def _lookup_lines(catalog: Catalog) -> dict[str, str]:
    facts = catalog.facts
    configs, maps = (facts.get(BACKENDS, name) for name in facts.names(BACKENDS)), facts.get(REGISTRIES).registries
    return {
        **{f"pattern {name}": pattern_pages.one_line(catalog, name) for name in pattern_index(catalog).all},
        **{f"backend {each.name}": each.absent or counted(len(each.patterns), "pattern") for each in configs},
        **{f"registry {each.name}": each.absent or counted(len(each.rows), "entry", "entries") for each in maps},
        **{f"engine {each.name}": engines.one_line(facts.build, each) for each in facts.build.engines},
    }


def _recorded_probes(facts: Facts, call: DirectiveCall) -> list[Environment | None]:
    names = call.arguments or matrix.shown_backends(facts, call)
    return [facts.recording(PROBES, name) for name in names if call.observed]


def _check_engines(project: Project) -> None:
    if strangers := project.own("engines").keys() - {*BUILTIN_BACKENDS, *project.own("backends")}:
        raise AtlasError(f"atlas_engines names {min(strangers)!r}, which is no backend. Use a key of atlas_backends.")


_ENGINES = Setting(
    "engines", "--engine", "BACKEND=ENGINE", "where to probe a backend", form='{"name": "engine"}', check=_check_engines
)

FEATURE = Feature(
    parts=(BACKENDS, REGISTRIES, PROBES),
    settings=(Setting("backends", "--backend", reserved=BUILTIN_BACKENDS), _ENGINES),
    pages=(backends.pages, registries.pages, matrix.pages, engines.pages, pattern_pages.pages),
    additions=(
        OPERATOR_OPENING.filled_by(pattern_pages.related_to_operator),
        PATTERN_CARD.filled_by(python_names.of_pattern),
        API_RELATED.filled_by(python_names.related_patterns),
    ),
    directives=(
        Directive("backend-config", backends.embedded, arguments=1, flags=("observed",), recordings=_recorded_probes),
        Directive("backend-matrix", matrix.embedded, flags=("observed",), recordings=_recorded_probes),
        Directive("patterns", lambda catalog, call: registries.match_blocks(catalog, *call.arguments), arguments=1),
        Directive("engines", lambda catalog, call: engines.blocks(catalog)),
    ),
    object_types=(
        ObjectType("pattern", "quantization pattern", KindRules(qualifier=r"[\w.]*\.", case_matters=True)),
        ObjectType("backend", "backend config", KindRules(tag="backend config")),
        ObjectType("registry", "registry"),
        ObjectType("engine", "engine", KindRules(rank=1, found_bare=True)),
    ),
    lookup=_lookup_lines,
    known_errors=(fuser_errors.NO_FUSER,),
    commands=(command.COMMAND,),
)
