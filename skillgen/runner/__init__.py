"""`skillgen run`: the driver that starts each job itself, in a room of its own. Start at `api.py`, then `loop.py`."""
