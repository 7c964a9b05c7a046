"""What the backward of each operator needs, and where a derivative is missing.

``extract`` runs each overload's typical call with gradients, and keeps any other call that needs a further operator or
fails. ``index`` holds those observations and finds the gaps in them. ``sections`` and ``pages`` show them, and
``errors`` leads from a message of autograd's to the operator and a cure.
"""
