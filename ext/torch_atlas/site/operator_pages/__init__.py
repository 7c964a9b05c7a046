"""The page of each operator, the lists of operators, and ``torch-atlas op``."""
