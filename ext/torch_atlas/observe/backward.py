"""What autograd did with a call."""

from torch_atlas.observe.observation import Observation


class NoGradient(Observation, frozen=True):
    """Says why one input gets no gradient, in a call whose other inputs do."""

    input: str = ""


class Backward(Observation, frozen=True, tag="backward"):
    """It ``raises`` if the backward does, for another reason than a missing derivative.

    Where it runs, the message is PyTorch's warning, if there was one.
    """

    #: The overloads that the backward called, in order of first use. A backward that runs may need none.
    operators: tuple[str, ...] = ()
    #: By input, those of ``operators`` that the gradient of the first input does not need.
    only_for: dict[str, tuple[str, ...]] = {}
    without: tuple[NoGradient, ...] = ()
    #: What came of differentiating the backward in its turn.
    second: Observation = Observation()

    @property
    def is_known(self) -> bool:
        """Say whether it tells anything of the backward. A crash may come from the call itself."""
        return self.outcome not in ("not-run", "crashes", "hangs")


#: The name of the probe.
BACKWARD = "backward"
