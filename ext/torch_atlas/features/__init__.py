"""Each folder here is one feature, whose ``feature.py`` declares all that it adds.

A feature may use the records, indexes and slots of those below it, in the order that pyproject.toml gives. Only what is
called ``extract`` may import torch. That runs in the worker, and no other feature may import it.
"""
