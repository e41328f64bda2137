"""The tokens that graded replies used, and how success goes with a reply's length."""

from collections import Counter
from typing import Any

from gridplan._grading.tokens import Tokens


class TokenCounts:
    def __init__(self) -> None:
        self.sums, self.counted = Counter[str](), Counter[str]()
        self.lengths = Counter[tuple[int, bool]]()
        """Replies by the power of two that their completion tokens reach, and by success."""

    def add(self, tokens: Tokens, success: bool) -> None:
        for name, count in zip(tokens._fields, tokens, strict=True):
            if count is not None:
                self.sums[name] += count
                self.counted[name] += 1
        if tokens.completion is not None:
            self.lengths[2 ** max(tokens.completion - 1, 0).bit_length(), success] += 1

    def figures(self) -> dict[str, Any]:
        sums, counted, lengths = self.sums, self.counted, self.lengths
        by_length, solved = [], 0
        for top in sorted({top for top, _ in lengths}):
            replies = lengths[top, True] + lengths[top, False]
            solved += lengths[top, True]
            shares = {
                "success": lengths[top, True] / replies,
                "solved_within": solved / lengths.total(),
            }
            by_length.append({"up_to": top, "replies": replies, **shares})
        return {
            "replies": counted["completion"],
            **{name: sums[name] if counted[name] else None for name in Tokens._fields},
            "mean": {k: sums[k] / counted[k] if counted[k] else None for k in Tokens._fields},
            "by_length": by_length,
        }
