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
  ranks: 1-5                    # how well does each predict runs that it has not seen?
  starts: 5

export:
  dir: results
