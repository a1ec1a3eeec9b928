"""Text to tasks to graph to waves and findings. Nothing here touches git or starts a process."""
