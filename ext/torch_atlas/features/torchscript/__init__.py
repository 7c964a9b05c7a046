"""The overloads that only TorchScript has, which turn up in its graphs and in the compilers that read them."""
