title: Batch and treatment in 24 RNA-seq samples
data:
  path: counts.tsv
  variables_in: rows # one gene a row, one sample a column
  annotations: samples.csv # joined by sample name, in any order
preprocess:
  transform: log_cpm # Removes the depth of each library.
  most_variable: 500
factors:
  count: 0 # 24 samples are too few for a factor analysis.
figures:
  color_by: treatment
