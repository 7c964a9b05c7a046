"""What changed between releases of torch."""
