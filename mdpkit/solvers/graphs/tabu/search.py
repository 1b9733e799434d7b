"""A resumable search for an independent set that meets the requirements."""

import numpy as np

from mdpkit._native.simd import LANES
from mdpkit.solvers.engine.work import OPERATIONS_PER_STEP, Step, Work
from mdpkit.solvers.graphs.conflicts import Answer
from mdpkit.solvers.graphs.tabu import flips, pushes, swaps
from mdpkit.solvers.rules.requirements import Requirements

_TENURES = swaps.Tenures()
_FLIP_PENALTIES = flips.Penalties()
_PUSH_TENURES = swaps.Tenures(least_out=6, spread_out=16)
_PUSH_PENALTIES = flips.Penalties(penalty_increase=1.005, penalty_decrease=0.995, tolerance=0.3)


class IndependentSetSearch:
    """Tabu search on one conflict graph, which it reads in place. It never shows that no set exists.

    `start` may hold any positions: the search mends their number, their conflicts and their rows.
    """

    def __init__(
        self, graph: np.ndarray, requirements: Requirements, start: np.ndarray, seed: int
    ) -> None:
        self._graph = graph.view(np.uint32)
        self._m = requirements.fewest
        padded = 64 * graph.shape[1]
        self._rows = None if requirements.is_plain else _row_state(requirements, padded)
        self._is_pushing = _asks_for_capacity(requirements)
        self._penalties = _PUSH_PENALTIES if self._is_pushing else _FLIP_PENALTIES
        usual = _PUSH_TENURES if self._is_pushing else _TENURES
        self._tenures = _tenures(usual, len(graph), requirements)
        self._state = swaps.SearchState(
            conflicts=np.zeros(padded, np.int16),
            add_mask=np.full(padded, swaps.BARRED, np.int16),
            drop_mask=np.full(padded, swaps.BARRED, np.int16),
            is_chosen=np.zeros(len(graph), bool),
            is_usable=np.ones(len(graph), bool),
            chosen_bits=np.zeros(padded // LANES, np.uint32),
            flipped_at=-1 - np.random.default_rng(seed).permutation(len(graph)),
            releases=np.empty(swaps.TABU_SLOTS, np.int64),
            counters=np.zeros(3, np.int64),
            ties=np.empty(padded // LANES, np.int64),
            random=np.array([seed], np.uint64),
        )
        self.move_to(start)

    @property
    def moves(self) -> int:
        """The moves so far. A move is two flips, such as an addition and a drop."""
        return -(-int(self._state.counters[swaps.FLIPS]) // 2)

    @property
    def operations_per_move(self) -> int:
        """The work of a move."""
        n = len(self._graph)
        if self._rows is None:
            return 80 + n // 3
        rules = self._rows.rules
        return 300 + n * (2 + 2 * len(rules.groups)) + 10 * len(rules.group_most)

    def steps(self) -> Work[Answer]:
        """Search until a set is found."""
        moves = 1 + OPERATIONS_PER_STEP // self.operations_per_move
        while (found := self.advance(moves)) is None:
            yield Step(OPERATIONS_PER_STEP)
        return Answer(found)

    def advance(self, moves: int) -> np.ndarray | None:
        """Make up to `moves` moves. Returns the set as soon as it is one of those sought."""
        last_flip = 2 * (self.moves + moves)
        if self._rows is None:
            is_found = swaps.swap_until_independent(
                self._graph, self._state, self._m, self._tenures, last_flip
            )
        else:
            search = pushes.push_until_allowed if self._is_pushing else flips.flip_until_allowed
            is_found = search(
                self._graph, self._state, self._rows, self._tenures, self._penalties, last_flip
            )
        return np.flatnonzero(self._state.is_chosen) if is_found else None

    def move_to(self, selected: np.ndarray) -> None:
        """Go on from another set."""
        is_wanted = np.zeros(len(self._graph), bool)
        is_wanted[selected] = True
        swaps.move_to(self._graph, self._state, is_wanted)

    def note_conflicts(self, pairs: np.ndarray) -> None:
        """Take account of `pairs`, which the caller has just added to the graph."""
        swaps.count_new_conflicts(self._state, pairs)

    def keep_to(self, is_usable: np.ndarray) -> None:
        """Use only these items from now on."""
        self._state.is_usable[:] = is_usable
        swaps.move_to(self._graph, self._state, self._state.is_chosen)


def _asks_for_capacity(requirements: Requirements) -> bool:
    """Whether the size is free, one total wants items, and any others only limit them."""
    if requirements.fewest == requirements.most or len(requirements.groups):
        return False
    is_demand = requirements.budgets < 0
    demands = requirements.costs[is_demand]
    others = requirements.costs[~is_demand]
    return bool(
        len(demands) == 1
        and np.all(demands <= 0)
        and np.all(others >= 0)
        and not np.any(np.all(others == -demands, axis=1))
    )


def _tenures(usual: swaps.Tenures, n: int, requirements: Requirements) -> swaps.Tenures:
    """The usual tenures, cut where they would leave hardly any item to flip."""
    outside = n - requirements.fewest
    inside = (requirements.fewest + requirements.most) // 2
    return usual._replace(
        least_out=min(usual.least_out, 1 + outside // 4),
        spread_out=min(usual.spread_out, 2 + outside // 2),
        least_in=min(usual.least_in, 1 + inside // 4),
        spread_in=min(usual.spread_in, 2 + inside // 2),
    )


def _row_state(requirements: Requirements, padded: int) -> flips.RowState:
    units = requirements.cost_units()
    groups = len(requirements.group_most)
    return flips.RowState(
        rules=requirements,
        rough_costs=np.clip(requirements.costs / units[:, None], -1e4, 1e4).astype(
            np.float32, order="C"
        ),
        net_costs=np.zeros((len(units), padded), np.float32),
        cost_units=units,
        group_counts=np.zeros(groups, np.int64),
        loads=np.zeros(len(units)),
        group_prices=np.ones(groups),
        total_prices=np.ones(len(units)),
        group_changes=np.empty(groups, np.float32),
        changes=np.zeros(padded, np.float32),
        keys=np.zeros(padded, np.int16),
    )
