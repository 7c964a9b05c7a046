"""Finds the record of each part, wherever it is.

``Store`` looks in the recorded data, then in the cache, and last has a worker process extract the part, which ``child``
starts. While a worker observes calls, ``journal`` saves each result, so a later run observes only what is new. ``live``
gives all this to pages as ``Facts``, and ``snapshot`` does the same from one file. Every stored file is an envelope of
``formats``, and ``format_1`` converts the oldest ones as they are read. Nothing here imports torch.
"""
