"""The reasoning trace of a base-game position: the scores now, and what each move does to them."""

from collections.abc import Generator, Iterator, Sequence

from gridplan._grading.rules import Task
from gridplan._kinds.carcassonne.shared.features import Change, Feature
from gridplan._kinds.carcassonne.shared.game import (
    Move,
    Owners,
    Position,
    best_first,
    best_of,
    majority,
)
from gridplan_builder._tasks.maker import ReasoningTrace
from gridplan_builder._tasks.worked import cell_name
from .solver import answer_of


def reasoning_trace(task: Task[Position]) -> ReasoningTrace:
    position = task.problem
    yield from standing_lines(position)
    best = yield from (one_turn_steps if len(position.hand) == 1 else _two_turn_steps)(position)
    yield f"The best is {move_name(best)}, with a margin of {best.value}."
    return answer_of(best, score=best.value)


def standing_lines(position: Position) -> Iterator[str]:
    yield f"I am P{position.to_move}. If the game ended now:"
    terms = [[score] for score in position.scores]
    for feature, owners in position.owners.items():
        cell = next(part[0] for part in position.meeples if position.board[part] is feature)
        yield f"{feature.kind} at {cell_name(cell)}: {_worth(feature, owners)}"
        for player in majority(owners):
            terms[player].append(feature.points)
    for player, own in enumerate(terms):
        yield f"P{player}: {'+'.join(map(str, own))}" + f"={sum(own)}" * (len(own) > 1)


def one_turn_steps(position: Position) -> Generator[str, None, Move]:
    """A line for each placement. Returns the move with the best margin if the game ends there."""
    yield "Each placement, with the free segments' points and the best meeple:"
    yield from (_placement_line(position, each, position.to_move) for each in position.changes())
    return best_of(position.moves())


def _two_turn_steps(position: Position) -> Generator[str, None, Move]:
    """Alpha-beta: one reply rules a move out, and only a new best move needs all its replies."""
    yield "I try each move. One reply is enough to show that a move is no better than the best."
    player, best = position.to_move, None
    for move in best_first(position.moves()):
        second = position.play(move.change, move.meeple)
        claim = [] if move.meeple is None else [f"meeple {move.change.own[move.meeple].points}"]
        parts = [*_effects(position, move.change), *claim, _scores(second.standing)]
        yield f"{move_name(move)}: {'; '.join(parts)}"
        replies, margin = list(second.changes()), move.value
        if replies:
            strongest = best_of(second.moves())
            margin = -strongest.value
            if best and margin <= best.value:
                replies = [strongest.change]
        else:
            yield "- no reply fits"
        yield from (f"- {_placement_line(second, reply, player)}" for reply in replies)
        if best is None or margin > best.value:
            best = move._replace(value=margin)
            yield f"Best so far: {margin}"
    assert best
    return best


def _placement_line(position: Position, change: Change, player: int) -> str:
    """It ends in the margin of `player`, after the mover's best meeple."""
    scores, _ = position.outlook(change)
    free = {
        change.tile.segments[index].name: change.own[index].points
        for index in position.margins(change)
        if index is not None and change.own[index].points
    }
    scores[position.to_move] += max(free.values(), default=0)
    rival = max(score for each, score in enumerate(scores) if each != player)
    parts = [*_effects(position, change), *(f"{name} {points}" for name, points in free.items())]
    parts += [_scores(scores)] * (len(scores) > 2)
    parts.append(f"{scores[player]}-{rival}={scores[player] - rival}")
    return f"{cell_name(change.cell)} at {change.tile.rotation}: {'; '.join(parts)}"


def _effects(position: Position, change: Change) -> Iterator[str]:
    """What the tile does to the features that hold meeples."""
    for feature, owners in position.outlook(change)[1].items():
        joined = (old for old, new in change.became.items() if new is feature)
        before = [_worth(old, position.owners[old]) for old in joined if old in position.owners]
        if before != [_worth(feature, owners)]:
            yield f"{feature.kind} {' and '.join(before)} becomes {_worth(feature, owners)}"


def _worth(feature: Feature, owners: Owners) -> str:
    return f"{feature.points} for {','.join(f'P{each}' for each in majority(owners))}"


def _scores(scores: Sequence[int]) -> str:
    return f"scores {', '.join(map(str, scores))}"


def move_name(move: Move) -> str:
    row, column, rotation, meeple = move.listed()
    return f"{cell_name((row, column))} at {rotation} with {meeple or 'no meeple'}"
