"""What each page and table shows, as plain data."""
