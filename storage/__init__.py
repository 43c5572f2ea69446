"""Records, repositories, migrations and Markdown files."""
