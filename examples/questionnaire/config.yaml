title: A 25-item questionnaire
data:
  path: responses.csv
  variables: Q1:Q25
  supplementary: [age, mode]
  missing_codes: [-99] # "prefer not to say"
factors:
  correlation: polychoric # for ratings with few levels
sweep: # Every combination runs, and is compared with the analysis above.
  factors.correlation: [pearson, polychoric]
  factors.method: [ml, minres]
  factors.rotation: [oblimin, promax, varimax]
