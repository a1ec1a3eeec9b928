"""OpenSpec: its CLI, its documents and its archive."""
