"""PT2E quantizers: what each does with each pattern, and what changes for those who leave FX."""
