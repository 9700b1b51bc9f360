"""Numbers in, frozen dataclasses out. Nothing here knows a file, a config or a plot."""
