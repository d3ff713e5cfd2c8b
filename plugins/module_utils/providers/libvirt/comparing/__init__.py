"""Compares a guest's hardware with its `spec`. All of it is pure, and runs on the controller."""
