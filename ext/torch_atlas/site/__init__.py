"""These features draw on many others, and so stand above them all.

``guide`` makes the front page, the glossary and the legend. ``operator_pages`` puts each operator's page together from
what the features add to it, ``errors`` explains PyTorch's messages, and ``search`` adds the box and its page.
"""
