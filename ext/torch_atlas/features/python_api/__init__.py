"""The Python that people write: each public function, method and module, and what export makes of it."""
