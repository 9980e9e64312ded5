# A wide table, simulated: a row for each sample, and a column for each receptor and antigen.
ingest:
  path: plate.csv

reshape:
  wide: {from: IgG1_S, to: FcR3A_Flu, into: feature}
  split: {feature: "{receptor}_{antigen}"}
  axes: [sample, antigen, receptor]
  annotate: {sample: [group]}
  preprocess:
    - log10
    - center: {across: sample}

decompose:
  rank: auto
  ranks: 1-4
  validate:
    split_half: sample
    bootstrap: {axis: sample, samples: 200}

export:
  arrays: [imputed]
