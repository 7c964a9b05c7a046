"""What default export leaves of an operator, and how to change that."""
