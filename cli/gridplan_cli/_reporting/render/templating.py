"""The page's templates. Whatever is not `Markup` is escaped."""

import base64
import hashlib
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from gridplan_cli._terminal import printable
from .. import wording

TEMPLATES = Path(__file__).with_name("templates")


def _without_controls(value: object) -> object:
    """Escaping passes control characters, which can reorder text or be invalid in UTF-8."""
    return value if isinstance(value, Markup) else printable(str(value))


def _sha256(source: str) -> str:
    return base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


_ENVIRONMENT = Environment(
    loader=FileSystemLoader(TEMPLATES),
    autoescape=True,
    finalize=_without_controls,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_ENVIRONMENT.filters.update(
    counted=wording.counted, spaced=wording.spaced, level_parts=wording.level_parts, sha256=_sha256
)


def render(template: str, **values: object) -> Markup:
    return Markup(_ENVIRONMENT.get_template(template).render(values))
