"""What may be where: constraints, groups, wishes and quotas, and the board on which they are counted."""
