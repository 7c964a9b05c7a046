"""This is the only package that knows Sphinx, and ``wiring`` lists its steps in the order of a build.

``config`` reads conf.py, and ``generated`` makes every page as data and keeps it in one archive. Sphinx reads a stub
for each page in the navigation, while ``html_writer`` writes the thousands of leaf pages without Sphinx reading them.
Blocks travel through the doctree in placeholders, and ``outputs`` decides what to write again and what to remove.
"""
