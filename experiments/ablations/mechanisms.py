"""Each mechanism, with the edits to the package that switch it off."""

from typing import NamedTuple

Edit = tuple[str, str, str]  # A file under mdpkit/solvers, some text in it, and its stand-in.


class Mechanism(NamedTuple):
    name: str
    workloads: list[str]
    edits: list[Edit]


def _setting(file: str, name: str, value: str, off: str) -> list[Edit]:
    return [(file, f"{name} = {value}", f"{name} = {off}")]


_ANNEALING = "maxsum/annealing/search.py"
_SUM_TREE = "maxsum/exact/tree.py"
_DEPTH_FIRST = "maxsum/exact/depth_first.py"
_SEMIDEFINITE = "maxsum/bounds/semidefinite.py"
_EXCHANGES = "maxsum/sparse/exchanges.py"
_REDUCTIONS = "graphs/trees/reductions.py"
_ROW_TREE = "graphs/trees/row_branching.py"
_TRAVERSALS = "farthest/traversals.py"
_IMPROVING = "groups/improving.py"
_CONSTRUCTION = "groups/construction.py"
_RERANK = "reranking/__init__.py"
_LAPACK_IN_KERNELS = [
    (_SUM_TREE, "import kernel", "import allocating_kernel as kernel"),
    ("../distances/curvature.py", "import kernel", "import allocating_kernel as kernel"),
    (
        "../distances/curvature.py",
        "largest_eigenvalue(work, vector)",
        "np.linalg.eigvalsh(work)[-1]",
    ),
]
_IMPORT_OF_LINES = "from mdpkit.solvers.rules.sparse import SparseLines"
_NO_ROWS = """PricedRows(
            SparseLines.empty(0), SparseLines.empty(n),
            *np.zeros((2, 0)), np.arange(n), *np.zeros((4, 0)))"""
_SHARED_TABU = """
        from mdpkit.solvers.engine.work import unpaused
        from mdpkit.solvers.maxsum.tabu.spaces import swap_space
        picks = unpaused(swap_space(weight * matrix, values, k).tabu_search(picks, _SWAPS, 0))[0]"""

MECHANISMS = [
    Mechanism(
        "annealing by bifurcation",
        ["search", "large-search"],
        [
            (_ANNEALING, "yield from flips.anneal(scratch, sweeps, rng, best, penalty)", "scratch"),
            *_setting(_ANNEALING, "tabu_reach: float", "1.6", "1e9"),
        ],
    ),
    Mechanism(
        "children of two sets",
        ["search", "ruled-search"],
        [("engine/population.py", "rng.random() < self.restart_share", "True")],
    ),
    Mechanism(
        "annealing on graphs",
        ["graph-search", "large-graph-search"],
        [("maxsum/sparse/search.py", 'cycle(["annealing", ', "cycle([")],
    ),
    Mechanism(
        "exchanges of whole clusters",
        ["graph-search"],
        _setting(_EXCHANGES, "_LARGEST_CLUSTER", "40", "1"),
    ),
    Mechanism(
        "passing over weak clusters",
        ["graph-search"],
        _setting(_EXCHANGES, "_LONG_SHOTS", "0.1", "1.0"),
    ),
    Mechanism(
        "fixing by neighbours' loads",
        ["graph-proof"],
        [
            (
                "maxsum/sparse/cuts.py",
                "if network.weights[edge] < 0:",
                "if True:",
            )
        ],
    ),
    Mechanism(
        "prices on the rows at each node of a graph's tree",
        ["graph-proof"],
        [("maxsum/sparse/tree.py", "pricings=10", "pricings=0")],
    ),
    Mechanism(
        "no tabu search after a poor annealing",
        ["search"],
        _setting(_ANNEALING, "tabu_reach: float", "1.6", "1e9"),
    ),
    Mechanism(
        "a penalty on the best set's items",
        ["search", "long-search", "mdg-b"],
        _setting(_ANNEALING, "penalised_share: float", "0.4", "0.0"),
    ),
    Mechanism(
        "a mix of tabu searches",
        ["long-search", "mdg-b"],
        [
            (_ANNEALING, "= (_SHORT, _MEDIUM)", "= (_MEDIUM,)"),
            (_ANNEALING, "= (_SHORT, _LONG, _LONG, _WIDE)", "= (_LONG,)"),
        ],
    ),
    Mechanism(
        "compiled constructions",
        ["easy-search"],
        _setting("maxsum/start.py", "_MOST_UNCOMPILED_ITEMS", "400", "10**9"),
    ),
    Mechanism(
        "adding at a price", ["budgets"], _setting("maxsum/start.py", "_MOST_PRICINGS", "6", "0")
    ),
    Mechanism(
        "forgetting unaffordable points",
        ["budget-bound"],
        [("maxsum/exact/screening.py", "if not rules.is_quota.all():", "if False:")],
    ),
    Mechanism(
        "skipping copies in tabu search",
        ["copies"],
        [("maxsum/tabu/integer_kernel.py", "if cost == tried_cost and", "if cost == -7 and")],
    ),
    Mechanism(
        "raising huge penalties",
        ["penalties"],
        [("maxsum/tabu/float_space.py", "if improved and (floor", "if False and (floor")],
    ),
    Mechanism(
        "rebuilding between parts",
        ["parts"],
        _setting("maxsum/parts.py", "rebuilt: int", "100", "0"),
    ),
    Mechanism(
        "a relaxation of its own without rules",
        ["proof"],
        [
            (_SUM_TREE, " and len(rows.lower):", ":"),
            (_DEPTH_FIRST, "import numpy as np", f"import numpy as np\n{_IMPORT_OF_LINES}"),
            (
                _DEPTH_FIRST,
                "None if rules is None else PricedRows.of(rules, n)",
                _NO_ROWS + " if rules is None else PricedRows.of(rules, n)",
            ),
        ],
    ),
    Mechanism("the eigenvalue kernel", ["proof"], _LAPACK_IN_KERNELS),
    Mechanism(
        "triangle inequalities",
        ["proof"],
        _setting(_SEMIDEFINITE, "most_items_for_cuts: int", "500", "0"),
    ),
    Mechanism(
        "a child's start from its parent's moments",
        ["proof", "random-proof"],
        [(_SEMIDEFINITE, "_conditioned(self.primal, is_chosen, is_free)", "self.primal")],
    ),
    Mechanism(
        "cliques of conflicts",
        ["proof"],
        [("rules/cliques.py", "if conflicts.size == 0:", "if True:")],
    ),
    Mechanism(
        "fixing by rows at the root",
        ["proof", "ruled-proof", "budget-proof", "costly-proof"],
        [
            (
                "maxsum/exact/root.py",
                "    if core.rules is None:\n        return core, np.ones",
                "    if True:\n        return core, np.ones",
            )
        ],
    ),
    Mechanism(
        "fixing by rows in the tree",
        ["proof", "ruled-proof"],
        [(_SUM_TREE, "outcome = _propagate(tree, rows, depth)", "outcome = 0")],
    ),
    Mechanism(
        "an equal share for the cheap tree under rules",
        ["ruled-proof", "budget-proof", "mild-proof"],
        [("maxsum/exact/race.py", "and self._rules_bind", "and False")],
    ),
    Mechanism(
        "passes with a floor",
        ["proof", "small-m-proof", "bound"],
        _setting("maxsum/exact/passes.py", "first_stride: float", "0.15", "1"),
    ),
    Mechanism(
        "the tree's recording mode",
        ["cuts"],
        [
            ("mip/cut_loop.py", "if core is not first_core or part.is_enumerating:", "if True:"),
            ("mip/tangents.py", "root.core, _relaxed_points(root)", "root.core, []"),
        ],
    ),
    Mechanism(
        "a shift for each item", ["cuts"], _setting("mip/tangents.py", "_RESHAPINGS", "3", "0")
    ),
    Mechanism(
        "pushes beside flips",
        ["capacity"],
        [("graphs/tabu/search.py", "= _asks_for_capacity(requirements)", "= False")],
    ),
    Mechanism(
        "adding pairs to the graph",
        ["max-min-search"],
        [("maxmin/climbing.py", "if closest < 0:", "if True:")],
    ),
    Mechanism(
        "funnels",
        ["max-min-proof"],
        [(_REDUCTIONS, "odd = _odd_one_out(graph, words, neighbours)", "odd = -1")],
    ),
    Mechanism(
        "credits for reductions",
        ["max-min-proof"],
        [(_REDUCTIONS, "if credit < 0 and not tests_all:", "if False:")],
    ),
    Mechanism(
        "unit propagation",
        ["max-min-proof"],
        _setting("graphs/trees/cover.py", "_MOST_FAILURES", "6", "0"),
    ),
    Mechanism(
        "reordering shrunken graphs",
        ["max-min-proof"],
        [("graphs/trees/branching.py", " or count <= SHRINKAGE * level[ROWS]", "")],
    ),
    Mechanism(
        "the simplex method",
        ["row-proof"],
        [(_ROW_TREE, "is_open and _is_worth_relaxing(path, basis):", "False:")],
    ),
    Mechanism(
        "the simplex method without rules",
        ["max-min-proof", "packing-proof"],
        _setting("graphs/trees/tree.py", "_OPERATIONS_BEFORE_TRIAL", "1e9", "math.inf"),
    ),
    Mechanism(
        "domination under rules",
        ["row-proof", "cluster-proof"],
        [(_ROW_TREE, "assign(worklist.pending, free)", "worklist.pending[:] = 0")],
    ),
    Mechanism(
        "the cover tree under rules",
        ["row-proof"],
        _setting("graphs/trees/tree.py", "_ROW_TREE_SHARE", "2.0", "math.inf"),
    ),
    Mechanism(
        "probing higher thresholds",
        ["max-min-bound"],
        _setting("maxmin/prover.py", "_PROBING_SHARE", "0.25", "0.0"),
    ),
    Mechanism(
        "sweeps", ["many-picks"], _setting("maxmin/start.py", "_FEWEST_SWEPT_PICKS", "100", "1e30")
    ),
    Mechanism(
        "dropping as a start",
        ["most-items"],
        _setting("maxmin/start.py", "_SIZES_FOR_DROPPING", "range(2_000, 20_001)", "range(0)"),
    ),
    Mechanism(
        "a kernel for the nearest picks",
        ["pools"],
        _setting("farthest/nearest.py", "_MAX_KERNEL_DIMENSIONS", "64", "0"),
    ),
    Mechanism(
        "restarts among many points",
        ["pools"],
        _setting("maxmin/clustering/pools.py", "largest_restarted_set: int", "100", "0"),
    ),
    Mechanism(
        "relocation",
        ["pools", "large-pools", "many-picks", "large-sets"],
        [("maxmin/clustering/pools.py", "moved = self._relocate(around)", "moved = 0")],
    ),
    Mechanism(
        "surveying the elite again",
        ["large-pools"],
        [("maxmin/clustering/pools.py", "is_drawn[self._elite] = True", "pass")],
    ),
    Mechanism(
        "convex hulls of clusters",
        ["maps"],
        [("maxmin/clustering/outlines.py", "if geometry and geometry.dimensions == 2", "if False")],
    ),
    Mechanism(
        "buckets",
        ["traversal"],
        [(_TRAVERSALS, "None if is_small else distances.geometry()", "None")],
    ),
    Mechanism(
        "lazy gaps",
        ["traversal"],
        [(_TRAVERSALS, "if is_small else LazyTraversal", "if True else LazyTraversal")],
    ),
    Mechanism(
        "rerank's own tabu search",
        ["rerank", "rerank-value"],
        [
            (
                _RERANK,
                "kernels.tabu_search(values, weight, matrix, 6 * k * largest, _SWAPS + k, picks)",
                _SHARED_TABU,
            )
        ],
    ),
    Mechanism(
        "rerank's relaxed shortlist",
        ["rerank-value"],
        [(_RERANK, "highest(gains, size)", "highest(values, size)")],
    ),
    Mechanism(
        "groups: breaking sizes and rules on the way",
        ["groups", "alike-groups"],
        [
            (
                _IMPROVING,
                "strict_sweeps = int(strict_share * sweeps)",
                "strict_sweeps, strict_share = sweeps, 0.98",
            )
        ],
    ),
    Mechanism(
        "groups: prices on sizes",
        ["groups"],
        _setting("groups/sweeps.py", "_PRICE_STEP", "0.05", "0.0"),
    ),
    Mechanism(
        "groups: swaps with the nearest",
        ["groups", "alike-groups"],
        _setting("groups/parts.py", "_NEAREST_PARTNERS", "12", "0"),
    ),
    Mechanism(
        "groups: distances in int16",
        ["large-groups"],
        [("groups/parts.py", "if units.are_squared:", "if True:")],
    ),
    Mechanism(
        "groups: sizes with the most pairs",
        ["groups"],
        [("groups/dealing.py", "if not has_most_pairs:", "if True:")],
    ),
    Mechanism(
        "groups: linear assignments",
        ["many-groups"],
        _setting("groups/large.py", "_FEWEST_GROUPS_TO_ASSIGN", "300", "10**9"),
    ),
    Mechanism(
        "groups: larger last batches",
        ["many-groups"],
        _setting(_CONSTRUCTION, "_LAST_BATCHES", "128", "0"),
    ),
    Mechanism(
        "groups: dealing by neighbourhood",
        ["first-split", "large-split"],
        [(_CONSTRUCTION, "features._replace(priority=np.argsort(tree.indices))", "features")],
    ),
]
