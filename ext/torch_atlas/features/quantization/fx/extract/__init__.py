"""This package quantizes and runs the smallest model that holds each pattern.

``prober`` plans a pattern's probes and ``scripts`` writes them. ``trial`` executes the very script that the pages
print, and ``verdicts`` tells whether the converted model works on quantized data.
"""
