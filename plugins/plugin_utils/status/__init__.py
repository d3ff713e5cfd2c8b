"""Statuses in KubeDirector's shape, the history, and the figures that reports show. No I/O, and no clock."""
