"""What both kinds of campaign share: members' names and identities, the folder, and the planner.

Within `benchmark` it may import `execution` and `program`.
"""
