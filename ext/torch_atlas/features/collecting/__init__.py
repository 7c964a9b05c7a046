"""This is ``torch-atlas collect``, which runs our recorded calls on a reader's own device or through their function.

``jobs`` says what the worker is to run, ``draft`` keeps the results as they come and makes the report of them, and
``check`` holds that against an earlier one. Nothing is cached, since a driver or the user's code may change unseen.
"""
