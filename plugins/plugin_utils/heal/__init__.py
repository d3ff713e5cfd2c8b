"""Recovery with nobody awake: the jobs `heal`, `pause` and `resume`."""
