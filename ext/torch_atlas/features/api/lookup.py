"""What the lookup shows for a Python name."""

from torch_atlas.core.answers import CallForm
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.feature import ObjectType
from torch_atlas.core.spellings import KindRules
from torch_atlas.features.api.index import all_names, observed_of
from torch_atlas.features.api.phrases import VARIANTS_ID, one_line, outcome_line, short
from torch_atlas.features.api.records import RECORDED, Call

API = ObjectType("api", "Python name", KindRules(tag="Python", qualifier=r"^.*\.", rank=1))


def lookup_lines(catalog: Catalog) -> dict[str, str]:
    return {f"api {name}": one_line(observed_of(catalog, name)) for name in all_names(catalog)}


def call_forms(catalog: Catalog) -> dict[str, list[CallForm]]:
    return {f"api {name}": forms for name in all_names(catalog) if (forms := forms_of(catalog, name))}


def forms_of(catalog: Catalog, name: str) -> list[CallForm]:
    calls = observed_of(catalog, name).calls
    return [_form(each, calls[0], all_names(catalog)[name].parameters) for each in calls]


def _form(call: Call, ordinary: Call, parameters: tuple[str, ...]) -> CallForm:
    is_ordinary = call is ordinary
    return CallForm(
        {name: each for name, each in call.arguments.items() if is_ordinary or ordinary.arguments.get(name) != each},
        short(call.text),
        "" if call.path == ordinary.path else VARIANTS_ID,
        outcome_line(call),
        call.operators(RECORDED) or (),
        parameters if is_ordinary else (),
    )
