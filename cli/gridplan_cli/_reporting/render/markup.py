"""HTML that is built so that text cannot become markup."""

from html import escape

from gridplan_cli._terminal import printable


class Markup(str):
    """Finished HTML. Any other string is text."""


def element(tag: str, *children: str, **attributes: str) -> Markup:
    """In an attribute's name, `_` stands for a hyphen, and a last one is dropped."""
    pairs = (
        f' {name.rstrip("_").replace("_", "-")}="{escape(printable(value))}"'
        for name, value in attributes.items()
    )
    inner = (each if isinstance(each, Markup) else escape(printable(each)) for each in children)
    return Markup(f"<{tag}{''.join(pairs)}>{''.join(inner)}</{tag}>")
