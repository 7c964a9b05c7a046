"""The op sets of public compilers and runtimes, as their own registries declare them."""
