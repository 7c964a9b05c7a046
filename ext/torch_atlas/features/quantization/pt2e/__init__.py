"""Shows what each PT2E quantizer does with each pattern, and what changes for those who leave FX.

Quantizers declare nothing, so ``extract`` runs each on a small model of every pattern: in each mode, both alone and
between quantized layers. It reads the converted graph, and lowers it to kernels where it can. ``scripts`` writes what
runs, ``records`` holds the results and ``outcomes`` puts one into words. The other modules make pages and the command.
"""
