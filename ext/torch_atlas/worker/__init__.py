"""The child process: isolation, loading torch and the user's code, and every patch to torch."""
