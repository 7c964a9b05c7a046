"""What comes of calls: observations, the reports that hold them, and the machinery that every probe shares.

A probe is a function from a call to an ``Observation``. In the worker it goes through a ``Notebook``, which runs it in
forks so that a crash costs one call, skips the calls that are known already, and sends each new result to the store at
once. The results make a ``Report``: an environment, and observations by probe and call id. A part that is observed is a
``Survey``: the calls that were chosen, and a report for each environment. ``extract`` also holds the one batch export,
the one comparison and the one staged trial, and alone imports torch.
"""
