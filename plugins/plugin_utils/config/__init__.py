"""The quorate_* variables: what each means, and how it is read."""
