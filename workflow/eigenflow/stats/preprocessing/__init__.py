"""Fitting the recipe: which rows and columns, the scales, and the model that fills gaps."""
