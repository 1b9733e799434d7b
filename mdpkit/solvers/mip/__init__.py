"""The solvers of the models, which `backends` hands to HiGHS or to an MIQP solver.

`maxsum`, `cut_loop` and `maxmin` prove, with what they share in `proving`.
"""
