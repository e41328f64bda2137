"""Checking a dataset, trusting nothing that it says: its files, its rows and its splits."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from itertools import chain, islice, zip_longest
from textwrap import shorten
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import yaml

from gridplan import DatasetError, GridplanError, TaskError
from gridplan._data.damage import check_layout
from gridplan._data.dataset import MANIFEST, Source, file_hash, read_shard
from gridplan._data.splits import SPLITS, TEST
from gridplan._data.views import IMAGE, IMAGES, TEXT
from gridplan._grading.grading import TOOLS, Row, own_answer_error, read_task
from gridplan._grading.json_text import loads
from gridplan_builder._generate.mixing import Progress, generate, silent
from gridplan_builder._generate.recipe import SubsetRecipe, check_recipe, levels_of
from gridplan_builder._generate.tables import COLUMNS, VIEW_COLUMNS, rows_of
from gridplan_builder._generate.workers import INLINE, Workers
from gridplan_builder._sampling.strata import Stratum, stratum_of
from gridplan_builder._sampling.subsets import SUBSETS, strata_of
from gridplan_builder._tasks.maker import maker_of
from gridplan_builder._tasks.rows import fingerprint_of, read_spec, share_of, solved_row
from gridplan_builder._tasks.views import present, view_gap
from gridplan_schema._validation import brief, explain, validator
from .card import CARD, configs
from .shards import canonical_row, dataset_digest, is_from_this_version


class Checked(NamedTuple):
    name: str
    fingerprint: bytes | None
    """The fingerprint, if the spec could be read."""
    error: str | None


def check_rows(
    subset: str, plan: SubsetRecipe | None, split: str, view: str, stored: Sequence[Row]
) -> list[Checked]:
    """Without a plan, the rows are not rebuilt from their seeds."""
    rows = [row if view == TEXT else _in_text(row, view) for row in stored]
    checked = [_check(row, subset, split) for row in rows]
    if plan is None:
        return checked
    valid = [row for row, result in zip(rows, checked, strict=True) if not result.error]
    unrebuilt = {id(row) for row in _not_from_their_seeds(subset, plan, split, valid)}
    unseeded = "its seed, tier and difficulty do not rebuild it"
    return [
        result._replace(error=unseeded) if id(row) in unrebuilt else result
        for row, result in zip(rows, checked, strict=True)
    ]


def _in_text(row: Row, view: str) -> Row:
    """The row in the text view. Its prompt is right only if the stored one is right for `view`."""
    plain = {name: value for name, value in row.items() if name not in (IMAGES, TOOLS)}
    # A bad row is left as it is, for `_check` to explain.
    with suppress(TaskError):
        problem = read_task(row).problem
        text = maker_of(row["kind"]).prompt(problem)
        plain["prompt"] = [{"role": "user", "content": text if _shows(row, view) else "?"}]
    return plain


def _shows(row: Row, view: str) -> bool:
    """Whether the row holds its task in `view`."""
    if view_gap(row, view):
        return False
    views = maker_of(row["kind"]).views
    if not (views and view == IMAGE):
        return present({**row, "prompt": None}, view) == row
    # Fonts are not rendered alike everywhere, so pictures are only counted. The digest holds them.
    problem = read_task(row).problem
    prompt = [{"role": "user", "content": views.prompt(problem, view)}]
    return row["prompt"] == prompt and len(row.get(IMAGES) or ()) == len(views.figures(problem))


def _check(row: Row, subset: str, split: str) -> Checked:
    name, fingerprint = brief(row.get("id")), None
    if not validator("row")(row):
        return Checked(name, None, explain("row", row, "row")[0])
    try:
        kind = row["kind"]
        fingerprint = fingerprint_of(kind, read_task(row).problem)
        spec, problem = read_spec(kind, loads(row["spec"]))
        solution = maker_of(kind).solve(problem)
        failure = own_answer_error(row)
    except TaskError as invalid:
        return Checked(name, fingerprint, str(invalid).removeprefix(f"row {name}: "))
    fresh = solved_row(kind, row["tier"], row["difficulty"], row["seed"], spec, problem, solution)
    differing = [column for column in ("optimum", "id", "prompt") if row[column] != fresh[column]]
    error = None
    if failure:
        error = f"its answer does not succeed: {failure}"
    elif differing:
        error = f"solving its spec again gives another {' and '.join(differing)}"
    elif subset in SUBSETS and share_of(fingerprint) != SPLITS[split].share:
        error = f"it is a leak: its canonical form belongs to {share_of(fingerprint)}"
    return Checked(name, fingerprint, error)


def _not_from_their_seeds(
    subset: str, plan: SubsetRecipe, split: str, rows: Sequence[Row]
) -> Iterator[Row]:
    if subset not in SUBSETS:
        return
    tiers = {
        tier: strata_of(subset, tier, levels_of(plan, tier)) for tier in SUBSETS[subset].samplers
    }
    groups: dict[tuple[str, Stratum], list[Row]] = defaultdict(list)
    for row in rows:
        strata = None if row["seed"] is None else tiers.get(row["tier"])
        if strata and (stratum := stratum_of(strata, row["kind"], row["difficulty"], row["seed"])):
            groups[row["tier"], stratum].append(row)
        else:
            yield row
    for (tier, stratum), group in groups.items():
        seeds = np.array([row["seed"] for row in group], np.uint64)
        samples = stratum.sampler.sample(stratum, tier, seeds, SPLITS[split].share)
        rebuilt = {row["seed"]: row for _, row in samples}
        yield from (row for row in group if rebuilt.get(row["seed"]) != row)


MAX_ERRORS = 50

_UNREADABLE = (pa.ArrowException, OSError, UnicodeError, DatasetError)


def verify(source: Source, workers: Workers = INLINE, progress: Progress = silent) -> list[str]:
    """The dataset's first errors, if any. It holds only a hash for each row."""
    subsets = (
        _Subset(source, subset, workers, progress).errors() for subset in source.manifest["subsets"]
    )
    return list(islice(chain(_manifest_errors(source), *subsets), MAX_ERRORS))


def _manifest_errors(source: Source) -> Iterator[str]:
    manifest = source.manifest
    if manifest["digest"] != dataset_digest(manifest["subsets"]):
        yield f"{MANIFEST}: the dataset's digest does not follow from those of its splits"
    if not manifest["private"] and any(split == TEST for _, split in source.splits()):
        yield f"{MANIFEST}: the dataset has a test split but is not marked private"
    plans = (manifest["recipe"] or {}).get("subsets", {})
    if not (isinstance(plans, dict) and all(isinstance(plan, dict) for plan in plans.values())):
        yield f"{MANIFEST}: recipe.subsets is {brief(plans)}; it must hold an object a subset"
    for name, mark in manifest["files"].items():
        try:
            path = source.fetch(name)
            # The card's prose is the owner's to edit; its list of files is what gets loaded.
            if name == CARD:
                yield from _card_errors(path.read_bytes(), manifest)
            elif file_hash(path) != mark:
                yield f"{name} does not match its hash in the manifest"
        except _UNREADABLE as error:
            yield _unreadable(name, error)


def _unreadable(name: str, error: Exception) -> str:
    cause = "it is missing" if isinstance(error, FileNotFoundError) else error
    return f"{name} cannot be read: {cause}"


def _card_errors(card: bytes, manifest: dict[str, Any]) -> Iterator[str]:
    try:
        header = yaml.safe_load(card.split(b"---", 2)[1])
    except IndexError:
        yield f"{CARD}: it has lost its YAML header, which lists the shards between lines of ---"
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        yield f"{CARD}: its YAML header is damaged ({shorten(str(error), 200)})"
    else:
        if not isinstance(header, dict) or header.get("configs") != configs(manifest):
            yield f"{CARD}: its configs do not list the shards that the manifest lists"


class _Subset:
    def __init__(self, source: Source, subset: str, workers: Workers, progress: Progress) -> None:
        self.source, self.subset, self.workers, self.progress = source, subset, workers, progress
        self.splits = list(source.manifest["subsets"][subset])
        self.plan: SubsetRecipe | None = None
        self.seen: dict[bytes, int] = {}
        """A fingerprint to its first row's place: the index times the number of splits, plus the
        split's own place among them."""

    def errors(self) -> Iterator[str]:
        try:
            self.plan = self._levels() if is_from_this_version(self.source.manifest) else None
        except GridplanError as error:
            yield str(error)
        for split in self.splits:
            yield from (f"{self.subset}/{split}: {each}" for each in self._split_errors(split))

    def _levels(self) -> SubsetRecipe:
        """The levels that made the rows, which may be a user's own."""
        try:
            plan = {"levels": self.source.manifest["recipe"]["subsets"][self.subset]["levels"]}
        except (KeyError, TypeError):
            return {}
        check_recipe({"subsets": {self.subset: plan}}, MANIFEST)
        return plan

    def _split_errors(self, split: str) -> Iterator[str]:
        entry, damage = self.source.entry(self.subset, split), list[str]()
        digest, tiers = sha256(), Counter[str]()

        def jobs() -> Iterator[tuple[Any, ...]]:
            for rows in self._read(entry, damage):
                for row in rows:
                    if validator("row")({name: row[name] for name in row if name != IMAGES}):
                        digest.update(canonical_row(row))
                        tiers[row["tier"]] += 1
                yield self.subset, self.plan, split, self.source.view, rows

        count, named = 0, False
        for results in self.workers.map(check_rows, jobs()):
            for index, (name, mark, error) in enumerate(results, count):
                repeat = self._repeat(mark, split, index) if mark else None
                for each in filter(None, (error, repeat)):
                    named = True
                    yield f"row {index} ({name}): {each}"
            count += len(results)
            self.progress(f"{self.subset}/{split}", len(results))
        yield from damage
        if count != entry["rows"]:
            yield f"it has {count:,} readable rows, and the manifest says {entry['rows']:,}"
        if digest.hexdigest() != entry["digest"]:
            yield "the rows do not match the manifest's digest"
            if not named:
                yield from self._first_difference(split)
        elif tiers != entry["tiers"]:
            yield "the manifest miscounts the tiers"

    def _read(self, entry: dict[str, Any], damage: list[str]) -> Iterator[list[dict[str, Any]]]:
        first, columns = 0, VIEW_COLUMNS.get(self.source.view, COLUMNS)
        for record in entry["shards"]:
            where = f"{record['path']} (rows {first} to {first + record['rows'] - 1})"
            first += record["rows"]
            try:
                path = self.source.fetch(record["path"])
                if file_hash(path) != record["sha256"]:
                    damage.append(f"{where} does not match its hash in the manifest")
                check_layout(path, self.source.view)
                for batch in read_shard(path):
                    if batch.column_names != columns.names:
                        raise DatasetError(f"its columns are {brief(batch.column_names)}")
                    yield batch.to_pylist()
            except _UNREADABLE as error:
                damage.append(_unreadable(where, error))

    def _repeat(self, mark: bytes, split: str, index: int) -> str | None:
        place = index * len(self.splits) + self.splits.index(split)
        first, other = divmod(self.seen.setdefault(mark, place), len(self.splits))
        if (first, self.splits[other]) == (index, split):
            return None
        sort = "a duplicate" if self.splits[other] == split else "a leak"
        return f"it is {sort}: row {first} of {self.splits[other]} is the same up to symmetry"

    def _first_difference(self, split: str) -> Iterator[str]:
        """Names a row that is missing or out of place, by generating the recipe again."""
        recipe = self.source.manifest["recipe"]
        if self.plan is None or self.source.view != TEXT or not validator("recipe")(recipe):
            return
        found = chain.from_iterable(self._read(self.source.entry(self.subset, split), []))
        try:
            own = recipe | {"subsets": {self.subset: recipe["subsets"][self.subset]}}
            for _, generated, refs in generate(own, self.workers, None, []):
                rows = rows_of(refs)
                for index, (expected, row) in enumerate(
                    zip_longest(rows, found if generated == split else ())
                ):
                    if generated == split and expected != row:
                        yield (
                            f"row {index} ({brief(expected['id'])}) is missing from its place"
                            if expected
                            else f"row {index} ({brief(row['id'])}) is not in the recipe"
                        )
                        return
        except (KeyError, GridplanError):
            yield "the manifest's recipe cannot be built"
