"""Config and templates to the files of the pack."""
