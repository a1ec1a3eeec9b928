"""A change's run. `core` decides, from the journal and the plan; the modules here act on git, commands and OpenSpec."""
