"""Where skills come from: addresses, fetching, and what a source offers."""
