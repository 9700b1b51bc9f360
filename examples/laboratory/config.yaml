title: Good batches of a dispersion
data:
  path: gute_chargen.csv # The encoding, semicolons and decimal commas are detected.
  id: Charge
  supplementary: [Anlage]
outliers:
  alpha: 0.001 # One false alarm in a thousand good batches.
factors:
  count: 0
