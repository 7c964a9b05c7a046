"""What the backward of each operator needs."""
