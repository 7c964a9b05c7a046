"""Reads and shows what PyTorch declares about quantization: its backend configs, pattern registries and engines.

``extract`` reads them into ``records``, and ``index`` looks those up by pattern. ``surveys`` and ``outcomes`` hold what
the probes of FX and of PT2E have in common. The other modules make pages, links and the answer to a fuser's error.
"""
