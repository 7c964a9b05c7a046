"""This feature shows operators: a page for each, the lists of them, and ``torch-atlas op``.

It lays out what the dispatcher declares and what export does. All else on a page or in its JSON file comes from other
features, through the slots in ``features.operators.slots``.
"""
