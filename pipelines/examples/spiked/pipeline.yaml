# One faint component in Gaussian noise, simulated. Is it there, and how well is it known?
ingest:
  path: spiked.npy

decompose:
  method: power
