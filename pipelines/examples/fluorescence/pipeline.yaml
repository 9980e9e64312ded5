# Fluorescence spectra, simulated: six mixtures of three dyes, a file for each, with a ridge of scattered light.
ingest:
  path: samples/{sample}.csv

reshape:
  wide: {except: [em], into: ex}
  axes: [sample, em, ex]
  preprocess:
    - mask: {where: abs(em - ex) < 15}      # scattered light
    - set: {where: em <= ex - 15, to: 0}    # nothing is emitted below the excitation

decompose:
  rank: auto
  nonnegative: true
  unimodal: [em, ex]
