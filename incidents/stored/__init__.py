"""What the loop keeps, to and from the store's rows."""
