"""Seeded samples. `make test THOROUGH=1` draws larger ones."""

import os
import random

THOROUGH = bool(os.environ.get("THOROUGH"))


def drawn(items, usual, thorough=None):
    """With no ``thorough``, a thorough run takes them all."""
    count = (thorough or len(items)) if THOROUGH else usual
    return random.Random(0).sample(items, min(count, len(items)))
