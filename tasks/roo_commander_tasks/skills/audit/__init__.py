"""What a person should know about a skill before trusting it. Nothing is run."""
