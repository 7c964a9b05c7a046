"""The operators that export leaves of a user's model."""
