"""A built dataset's README.md: dataset_card.md, with its YAML and figures generated."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import yaml

from gridplan._data import DEV, TEST, Source
from gridplan_builder._tasks import baselines_of

ASSETS = Path(__file__).parents[1] / "assets"
CARD = "README.md"
PICTURE = "families.svg"
BASELINE_ROWS = 256

_SIZES = ("n<1K", "1K<n<10K", "10K<n<100K", "100K<n<1M", "1M<n<10M", "10M<n<100M")


def configs(manifest: dict[str, Any]) -> list[dict[str, Any]]:
    """Every shard by name: a glob would let the datasets cache serve an older build's rows."""
    listed: list[dict[str, Any]] = [
        {
            "config_name": subset,
            "data_files": [
                {"split": split, "path": [shard["path"] for shard in entry["shards"]]}
                for split, entry in splits.items()
            ],
        }
        for subset, splits in manifest["subsets"].items()
    ]
    listed[0]["default"] = True
    return listed


def card(source: Source) -> str:
    entries = [(subset, split, source.entry(subset, split)) for subset, split in source.splits()]
    digits = len(str(sum(entry["rows"] for _, _, entry in entries)))
    header = {
        "pretty_name": "gridplan",
        "license": "apache-2.0",
        "language": ["en"],
        "task_categories": ["text-generation", "reinforcement-learning"],
        "tags": ["planning", "reasoning", "verifiers", "geospatial", "synthetic"],
        "size_categories": [_SIZES[min(max(digits - 3, 0), len(_SIZES) - 1)]],
        "configs": configs(source.manifest),
    }
    sizes = [
        (f"`{subset}`", f"`{split}`", f"{entry['rows']:,}", f"`{entry['digest'][:16]}`")
        for subset, split, entry in entries
    ]
    figures = {
        "splits": _table(("subset", "split", "rows", "digest"), sizes),
        "baselines": _table(("split", "tier", "baselines"), _baseline_lines(source)),
        "digest": source.manifest["digest"],
    }
    text = (ASSETS / "dataset_card.md").read_text(encoding="utf-8")
    text = text.replace(f"builder/gridplan_builder/assets/{PICTURE}", PICTURE)
    for name, figure in figures.items():
        text = text.replace("{{" + name + "}}", figure)
    return f"---\n{yaml.safe_dump(header, sort_keys=False)}---\n\n{text}"


def _baseline_lines(source: Source) -> Iterable[tuple[str, str, str]]:
    for subset, split in source.splits():
        if split in (DEV, TEST):
            for tier, scores in baselines_of(source, subset, split, BASELINE_ROWS).items():
                figures = ", ".join(f"{name} {score:.1%}" for name, score in scores.items())
                yield f"`{subset}/{split}`", tier, figures


def _table(header: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    rows = (header, ["---"] * len(header), *lines)
    return "\n".join("| " + " | ".join(row) + " |" for row in rows)
