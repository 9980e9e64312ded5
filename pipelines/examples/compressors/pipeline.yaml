# Six Go compressors at four levels on eight kinds of input, measured on one core of an AMD EPYC.
# s2 has no "fastest" level, so those cells are missing.
ingest:
  path: profiles.csv

reshape:
  axes: [codec, level, input, metric]
  value: value
  order: {level: [fastest, default, better, best]}
  preprocess:
    - log10                     # costs differ by factors
    - zscore: {within: metric}  # and come in different units

decompose:
  rank: 3
  starts: 10
  validate: {holdout: fibers}   # how well does the model predict runs that it has not seen?

export:
  dir: results
