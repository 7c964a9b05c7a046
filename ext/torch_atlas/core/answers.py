"""With these types a feature tells the lookup and ``op`` where an error, a call or another spelling leads."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import msgspec

from torch_atlas.core.catalog import Catalog


class Answer(msgspec.Struct, frozen=True):
    """An answer names an object and says something about it. With the kind "page", the name is a page's path."""

    kind: str
    name: str
    #: Plain text, shown whole. For an error it gives the cause and then the cure, and ``{1}``, ``{2}`` stand for what
    #: the pattern's groups captured. The index holds equal lines once, so leave the object's name out.
    line: str = ""
    #: The id to land on, on the object's page. Without it, the object's own.
    anchor: str = ""


@dataclass(frozen=True)
class KnownError:
    """A known error is a message of PyTorch's that leads to its cause and its cure.

    What the groups of ``pattern`` capture are its words, such as ``("avg_pool3d_out_frame", "BFloat16")``. A word that
    spells an operator is given with dots: ``aten.add.out`` for ``aten::add.out`` or ``torch._ops.aten.add.out``. It is
    not completed: ``aten::silu`` gives ``aten.silu``. A group that took no part is left out. If nothing answers to all
    the words, the last is dropped, and so on down to the first alone.
    """

    #: What the lookup calls it, such as "no derivative".
    label: str
    #: It must mean the same in Python and JavaScript: no named groups and no inline flags. In the text that it is
    #: tried on, each run of white space is one space. Every match counts.
    pattern: str
    #: All the words that have answers, for the site's index. ``op`` does not call it.
    words: Callable[[Catalog], Iterable[tuple[str, ...]]]
    #: Best first, and nothing for words that it does not know. ``op`` calls it with whatever was captured.
    answers: Callable[[Catalog, tuple[str, ...]], Iterable[Answer]]
    #: For a message whose words have no answer, such as one about an operator of another library.
    otherwise: Answer | None = None


class CallForm(msgspec.Struct, frozen=True):
    """A form is one observed way to call a Python name. The lookup picks the one nearest to what is typed."""

    #: All that it was given, as Python text by argument name: ``{"input": "x", "mode": "'bilinear'"}``. A module in
    #: eval mode has ``{"training": "False"}``.
    arguments: dict[str, str]
    #: The call as it is shown: ``F.interpolate(x, scale_factor=2, mode='bilinear')``.
    label: str
    #: Its id on the name's page; empty for the top of the page.
    anchor: str
    #: What is said after the overloads, which the lookup lists itself: "the default table leaves ...".
    line: str
    #: What export records for it, the one that does the work first.
    overloads: tuple[str, ...]
    #: The names of the parameters in order, for arguments that are typed by position.
    parameters: tuple[str, ...] = ()
    #: Other arguments that were seen to leave the ordinary call's path as it is: ``keepdim=True``.
    alike: tuple[str, ...] = ()
