"""Finds the examples of an overload: the typical call, and variants on which a decomposition is likely to branch.

``finding`` is the way in. It tries the user's examples, OpInfo's samples, ours and guesses on the eager operator, which
``trials`` does, and ``variations`` brings the best of them nearer to what people write, as ``oddness`` measures it.
"""
