"""Runs the quantizers. Only this folder of the feature imports torch."""
