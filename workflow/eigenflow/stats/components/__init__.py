"""Principal components: the fit, its check, and what it says of variables and rows."""
