"""Put our text into a project without losing any of the user's."""
