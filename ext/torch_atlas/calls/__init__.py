"""The calls that we put to PyTorch.

A ``Call`` is data: a target, its arguments, how it differs from the typical call, and an id that follows from those. It
holds no result. ``scripts`` writes a call as Python, and a probe runs that very text. Below ``extract``, which alone
imports torch, ``choosing`` picks each target's typical call from whatever samples it is given. The folders there hold
what is particular to an overload, a Python name and a quantization pattern: samples, spelling and variants.
"""
