"""One module per sub-command of sep-tracking."""
