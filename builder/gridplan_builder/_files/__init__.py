"""Reading text, tables and JSON as people save them."""
