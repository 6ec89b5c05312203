"""What a copy or an update needs beyond rendering."""
