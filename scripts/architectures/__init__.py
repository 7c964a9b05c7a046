"""Reads the calls that well-known architectures make, and writes ``recorded/architectures.json``.

``building`` makes an architecture with its inputs, and ``reading`` exports it once and lists its calls at full size.
Those are kept in ``.cache``. ``summing`` groups them into forms, shrinks one call of each, and decomposes the result.
``trying`` really gives the architectures to the runtimes, and stores their calls and runs.
"""
