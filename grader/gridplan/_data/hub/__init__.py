"""Calls to the Hugging Face Hub. Its client is slow to import, so load this on use."""
