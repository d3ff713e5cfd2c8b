"""One module for each question that a user can put, and what they share."""
