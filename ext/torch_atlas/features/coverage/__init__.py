"""Which operators a backend with an op set can run, by real export."""
