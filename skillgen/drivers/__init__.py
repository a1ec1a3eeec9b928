"""Carrying out what the engine decides: for `next` in chat, and for the commands that people give."""
