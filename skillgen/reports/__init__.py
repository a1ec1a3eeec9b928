"""What people are shown about a change. Nothing here changes one."""
