"""A report's JSON object as text, a table for a paper or a page, and rollouts as flat rows."""
