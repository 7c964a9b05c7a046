"""These pages explain the rest of the site.

``overview`` is the front page, which answers the readers' main questions with examples from today's facts. ``pages``
adds the guide to the tables, the legend and the file formats, and ``glossary`` defines the terms that cards link to.
"""
