"""Timings of quantized Linear against float32."""
