"""Driving HiGHS and the MIQP solvers."""
