"""This feature leads a pasted error message to its cause and its cure.

``dispatch_keys`` answers "Could not run X" and ``verifiers`` what export and ExecuTorch refuse, each from the facts of
the operator that the message names. ``pages`` gives the answer that holds for any operator.
"""
