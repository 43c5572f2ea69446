"""A report as text, charts, a page or a table."""
