# A NumPy array, simulated: the fluorescence of eight mixtures of three dyes.
ingest:
  path: spectra.npy

reshape:
  axes: [mixture, emission, excitation]
  labels:
    emission: emission.txt
    excitation: [240, 245, 250, 255, 260, 265, 270, 275, 280, 285, 290, 295, 300, 305, 310, 315]

decompose:
  rank: 3
  nonnegative: true

export:
  arrays: [reconstruction]
