"""Frozen records, their JSON form, and the names that identify them."""
