"""What `heal` keeps between runs, and shares between controllers."""
