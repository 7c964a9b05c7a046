"""Says whether a whole model runs on each runtime, and lists the operators that export leaves of it.

Where the runtime is installed, the worker really gives it the model. Elsewhere ``foresight`` compares the model's steps
with those of recorded calls, through ``precedents``. An ``Outlook`` gives the verdict either way, and ``phrases`` words
it for the command and for the pages. ``shipped`` holds the well-known architectures, which ``scoring`` uses to test
foresight.
"""
