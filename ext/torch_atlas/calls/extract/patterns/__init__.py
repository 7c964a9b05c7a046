"""Writes the calls of a quantization pattern, each of which is the smallest model that holds it.

``arguments`` says what each kind of operation needs in order to run, and what to try where its typical call fails.
``models`` follows a pattern from its inputs to its last operation, and puts those pieces together as a ``Call``.
"""
