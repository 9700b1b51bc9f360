"""The only code that knows the output folder."""
