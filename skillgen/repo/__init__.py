"""Git, processes and files: all that the engine decides is carried out here."""
