"""Rooms: private, reused checkouts in which checks, hooks and agents run."""
