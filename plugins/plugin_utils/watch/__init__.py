"""The job `watch`, and what the watcher is told of the inventory."""
