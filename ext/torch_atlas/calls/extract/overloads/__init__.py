"""Finds the examples of an overload: the typical call, and variants on which a decomposition is likely to branch.

``finding`` is the way in. It tries the user's examples, the real forms, OpInfo's samples, ours and guesses on the eager
operator, which ``trials`` does. A real form stays as it is. ``variations`` brings the best of the other samples nearer
to what people write, as ``oddness`` measures it.
"""
