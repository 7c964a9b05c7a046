"""Shows what PyTorch's two quantization stacks declare, what they really run, and how fast that is.

``patterns`` reads the backend configs and registries, and holds what the two stacks share. ``fx`` and ``pt2e`` each run
a small model of every pattern, and ``benchmarks`` times a quantized Linear. Each of those three is a feature.
"""
