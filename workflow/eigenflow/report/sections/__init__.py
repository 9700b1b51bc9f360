"""One module per section of the page, each with its line of the first screen."""
