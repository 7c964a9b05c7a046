"""Where an operator or a Python call runs: what each public runtime declares, beside what it did when we tried."""
