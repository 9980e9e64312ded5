# Six Go compressors at four levels on eight kinds of input, measured on one core of an AMD EPYC.
# s2 has no "fastest" level, so those cells are missing.
ingest:
  path: profiles.csv

reshape:
  axes: [codec, level, input, metric]
  value: value
  order: {level: [fastest, default, better, best]}
  preprocess:
    - log10                    # costs differ by factors
    - center: {across: codec}  # compare each codec with the average of the six
    - scale: {within: metric}  # let the four metrics count equally

decompose:
  rank: 3                      # the three main patterns; auto would go on to finer ones
