"""Format 1, as release 0.1 stored it. Nothing outside this package knows it, and no stored line is rewritten."""
