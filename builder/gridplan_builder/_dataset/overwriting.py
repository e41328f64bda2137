"""Which datasets a build or an import may replace without `--overwrite`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from gridplan import DatasetError, GridplanError
from gridplan._data.dataset import MANIFEST, open_dataset, read_manifest, row_count
from gridplan_builder._dataset.imported import is_imported
from gridplan_builder._dataset.staging import check_replaceable
from gridplan_builder._generate.tables import Table


class ReplacedDataset(NamedTuple):
    kind: str
    rows: int
    digest: str

    def __str__(self) -> str:
        rows = f"{self.rows:,} row{'' if self.rows == 1 else 's'}"
        return f"the {self.kind} dataset of {rows} with digest {self.digest}"


@dataclass
class Destination:
    """A folder that is about to be written, and the manifest of the dataset that it holds now.

    A generated dataset can be built again from its recipe. An imported or held-out one needs files
    or a secret that may be gone, so only the same rows may replace it. The checks raise as soon
    as the rows are known to differ, to avoid wasted work.
    """

    out: Path
    old: dict[str, Any] | None
    overwrite: bool

    @classmethod
    def at(cls, out: Path, *, overwrite: bool = False) -> "Destination":
        manifest = check_replaceable(out) / MANIFEST
        return cls(out, read_manifest(manifest, str(out)) if manifest.exists() else None, overwrite)

    @property
    def replaced(self) -> ReplacedDataset | None:
        if not self.old:
            return None
        public = "imported" if is_imported(self.old) else "generated"
        kind = "held-out" if self.old["private"] else public
        return ReplacedDataset(kind, row_count(self.old), self.old["digest"])

    def check_manifest(self, **known: object) -> None:
        """Takes the entries of the new manifest that are known so far."""
        old = self._protected
        if old and any(old.get(key) != value for key, value in known.items()):
            raise self._refusal()

    def check_task(self, task_id: str) -> None:
        if self._protected_ids and task_id not in self._protected_ids:
            raise self._refusal()

    def checked(self, groups: Iterator[Table]) -> Iterator[Table]:
        for group in groups:
            for task_id in group["id"][:1].to_pylist():
                self.check_task(task_id)
            yield group

    @property
    def _protected(self) -> dict[str, Any] | None:
        if self.old and not self.overwrite and (self.old["private"] or is_imported(self.old)):
            return self.old
        return None

    @cached_property
    def _protected_ids(self) -> set[str]:
        if not self._protected:
            return set()
        try:
            source = open_dataset(self.out)
            batches = (batch for split in source.splits() for batch in source.batches(*split))
            return {task_id for batch in batches for task_id in batch["id"].to_pylist()}
        except DatasetError:
            # A rerun may repair a damaged shard, so here only the final digest is compared.
            return set()

    def _refusal(self) -> GridplanError:
        return GridplanError(
            f"{self.out} holds {self.replaced}. No recipe can make it again, and the new rows "
            "differ; choose another folder with --out, or give --overwrite to replace it"
        )
