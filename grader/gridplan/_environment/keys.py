"""Keeping an API key out of what is written down. Some providers quote it in their errors."""

# Anything shorter is a placeholder for a server that takes any key, and may be an ordinary word.
LEAST_KEY_LENGTH = 8


def without_key(text: str, key: str) -> str:
    return text.replace(key, "[the API key]") if len(key) >= LEAST_KEY_LENGTH else text
