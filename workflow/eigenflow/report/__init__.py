"""The HTML report, and the sentences that it holds."""
