"""Who is the master, and how another takes over. Pure: it decides, and the voters act."""
