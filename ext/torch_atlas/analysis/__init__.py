"""Pure functions over extracted facts."""
