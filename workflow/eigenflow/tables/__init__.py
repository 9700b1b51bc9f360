"""Tables as blocks of rows: the only code that knows how the values are held."""
