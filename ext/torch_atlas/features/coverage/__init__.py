"""Op sets, and which operators a backend with one can run."""
