"""The one reader of tables, and their output as CSV."""
