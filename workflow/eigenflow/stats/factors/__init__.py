"""Exploratory factor analysis, from correlations to scores and intervals."""
