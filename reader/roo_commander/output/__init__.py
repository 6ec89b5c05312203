"""How answers are worded, paged and printed."""
