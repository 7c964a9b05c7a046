"""What the commands share: where their facts come from, progress and output."""
