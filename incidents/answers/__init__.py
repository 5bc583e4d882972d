"""What people and agents ask of the loop. Each is a record, which a door then words."""
