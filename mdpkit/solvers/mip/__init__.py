"""Driving HiGHS and the MIQP solvers.

In the caller's process, which imports Pyomo only for `extend=`:

- `program` holds linear rows as arrays. `allowed` writes a problem's feasible sets as such rows,
  with those of the user's `extension`.
- `feasibility` finds a first set. `maxsum`, `cut_loop` and `maxmin` prove, with what they share in
  `proving`.
- `running` starts one of the `jobs`, and follows its `messages`.

In a worker process, which can be ended at a limit: `jobs` call `highs` and `miqp`, and `conversion`
goes between Pyomo's models and programs.

This package may import `formulations`, the native solvers, and the layers below them.
"""
