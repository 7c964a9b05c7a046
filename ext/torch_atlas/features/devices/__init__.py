"""This shows what reports say of devices: beside the dtypes that are declared, in cards, and on a page for each.

A report has results by call id alone. ``calls`` chooses the call of each overload and Python name from a recorded
release, both for ``collect`` and again here, so a result is only ever shown with the call that gave it.
"""
