"""The search box in a page of the project, and the page that lists all its results."""
