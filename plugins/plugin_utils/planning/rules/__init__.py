"""What may be where: constraints, groups, preferences and quotas, and the allocation in which they are counted."""
