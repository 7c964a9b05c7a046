"""Backend configs, pattern registries and engines, and what they really run."""
