"""Times a quantized Linear against float32.

Timings depend on the machine, so no build makes them. The ``bench`` command has ``extract`` measure them and writes the
``records`` to a file, which ``pages`` and ``plots`` show.
"""
