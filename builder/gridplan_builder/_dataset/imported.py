"""Imported datasets, whose card states the owner's licence and not gridplan's."""

from typing import Any

# The Hub refuses a card whose `license` is not on its list. Others go in `license_name`.
HUB_LICENCES = {
    *("apache-2.0", "mit", "bsd-2-clause", "bsd-3-clause", "gpl-2.0", "gpl-3.0", "unlicense"),
    *("cc0-1.0", "cc-by-2.0", "cc-by-3.0", "cc-by-4.0", "cc-by-sa-3.0", "cc-by-sa-4.0"),
    *("cc-by-nc-4.0", "cc-by-nd-4.0", "cc-by-nc-sa-4.0", "cc-by-nc-nd-4.0"),
    *("odbl", "odc-by", "pddl", "cdla-permissive-2.0", "cdla-sharing-1.0", "other", "unknown"),
}


def is_imported(manifest: dict[str, Any]) -> bool:
    return manifest["recipe"] is None


def imported_header(generated: dict[str, Any], licence: str | None) -> dict[str, Any]:
    """The card's YAML header, adapted from the header of a generated dataset."""
    stated = {"license": licence} if licence else {}
    if licence and licence not in HUB_LICENCES:
        stated = {"license": "other", "license_name": licence}
    kept = ("language", "task_categories", "size_categories", "configs")
    return {**stated, "tags": ["planning", "gridplan"], **{name: generated[name] for name in kept}}
