"""Which dtypes an operator takes: observed on the CPU, and declared for other devices."""
