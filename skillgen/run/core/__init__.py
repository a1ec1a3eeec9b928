"""The state machine: events to state, and state to the next step. It reads no file and starts no process."""
