"""The master jobs: `reader` reads their variables, `election` decides, and `voters` carries its orders."""
