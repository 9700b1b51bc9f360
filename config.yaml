# The iris study, which `make` runs. For your own table, start with `eigenflow init DATA`.
# docs/settings.md lists every setting.

title: Three species of iris

data:
  # Relative to this file. Measured by Edgar Anderson (1935) and published by R. A. Fisher (1936).
  path: examples/iris/iris.csv
  # Described by the result and used to colour the plots, but not fitted.
  supplementary: [species]

preprocess:
  # Subtract each column's mean. With false, the PCA is a truncated SVD.
  center: true
  # All four columns are in centimetres, so they keep their own variances.
  # The default, unit, gives columns in different units an equal say.
  scale: none

pca:
  # The components that reconstruction and the outlier limits use.
  # auto asks a null model; a number below 1 is a share of the variance.
  retain: 2

factors:
  # auto lets the data decide, and 0 skips the factor analysis.
  count: auto
  # oblimin lets factors correlate, and varimax keeps them at right angles.
  rotation: oblimin
