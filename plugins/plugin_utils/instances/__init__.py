"""The one way through: observe, plan, journal, act, report. docs/architecture.md walks through it."""
