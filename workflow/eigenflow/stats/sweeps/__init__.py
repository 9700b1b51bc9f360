"""Whether conclusions hold across the variants of a sweep."""
