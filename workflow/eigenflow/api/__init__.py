"""The functions that `import eigenflow` offers."""
