"""The job `prepare`, which makes bare hosts ready."""
