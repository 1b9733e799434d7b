"""What all algorithms share: pausable work, one scheduler for it, threads and populations.

It knows no objective and no distances.
"""
