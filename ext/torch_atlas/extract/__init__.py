"""The only code that imports torch. It always runs in a child process, started by the runner."""
