"""Where a dataset is to go, and the mistakes in that which show without the network."""

import re
from dataclasses import dataclass

from huggingface_hub.utils import HFValidationError, validate_repo_id  # type: ignore[attr-defined]

from gridplan import GridplanError
from gridplan._data.dataset import Source
from gridplan._data.hub.download import COMMIT
from gridplan_schema._validation import brief

_TAG = re.compile(r"(?!.*\.\.)\w[\w.-]{0,99}(?<!\.)(?<!\.lock)", re.ASCII)


@dataclass(frozen=True)
class Target:
    repo: str
    public: bool = False
    tag: str | None = None
    overwrite: bool = False


def check_target(source: Source, target: Target) -> None:
    if not _is_repo_name(target.repo):
        raise GridplanError(
            f"{brief(target.repo)} is not a repo's name; write OWNER/NAME in letters, digits, "
            "'-', '_' and '.', and give a tag with --tag"
        )
    tag = target.tag
    if tag is not None and (not _TAG.fullmatch(tag) or COMMIT.fullmatch(tag) or tag == "main"):
        raise GridplanError(
            f"{brief(tag)} cannot be a tag; use up to 100 letters, digits, '-', '_' and '.', as in "
            "v1.0, and not the name of a branch or a commit"
        )
    if target.public and source.manifest["private"]:
        raise GridplanError(
            f"{source.label} holds a held-out split, which must stay private; leave out --public"
        )


def _is_repo_name(repo: str) -> bool:
    try:
        validate_repo_id(repo)
    except HFValidationError:
        return False
    return "/" in repo and repo.isascii()
