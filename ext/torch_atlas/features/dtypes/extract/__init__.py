"""Runs calls in every dtype, and reads what OpInfo declares."""
