# Two assays of one cohort, simulated: a panel of antibodies, and the sugars on them. Some subjects have only one.
ingest:
  path: antibodies.csv

reshape:
  wide: {except: [subject, group], into: feature}
  split: {feature: "{receptor}_{antigen}"}
  axes: [subject, receptor, antigen]
  annotate: {subject: [group]}
  preprocess: [{center: {across: subject}}]

couple:
  sugars:
    ingest:
      path: sugars.csv
    reshape:
      wide: {except: [subject], into: sugar}
      axes: [subject, sugar]
      preprocess: [{center: {across: subject}}]

decompose:
  rank: auto
