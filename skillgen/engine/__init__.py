"""The rules of a run, with no file, process or clock: events add up to a state, and a state gives the next step.

Start at `apply.py`.
"""
