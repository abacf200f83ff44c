# Ren's experiment as the paper words it: each record is a steady state of the true map.
name: steady
kind: recovery
map_sizes: [5, 10, 20]
densities: [0.4]
noises: [0.0]
priors: [none]
maps: 6
records: steady
loss: absolute # as in eq. 7
starts: 100
algorithms: # as in recovery.yaml
  - {use: nhl, rate: 0.0022, decay: 0.091, passes: 33, recorded: true}
  - {use: egda, first_step: 1.0, last_step: 1.0e-5, drain: 0.068}
  - {use: sa, first_step: 0.081, last_step: 0.00012, first_temperature: 1.6e-6, last_temperature: 1.3e-9}
  - use: nhl_egda
    nhl: {rate: 7.4e-5, decay: 0.00067, passes: 11}
    egda: {first_step: 0.59, last_step: 1.0e-5, drain: 0.01}
  - gauss_newton
seeds: 5
evaluations: 20000

claims:
  - says: Steady states suffice for the hybrid to learn a map, to a mean weight error under 0.05.
    source: &paper Ren
    measure: weight_error
    where: {algorithm: nhl_egda}
    below: 0.05
    caveat: &one-state >-
      We use the steepness of the paper's examples, 1. A steeper map can have several steady
      states, which would tell more. The threshold is ours: the least weight that counts as an edge.

  - says: Steady states suffice for Gauss-Newton to learn a map, to a mean weight error under 0.05.
    source: *paper
    measure: weight_error
    where: {algorithm: gauss_newton}
    below: 0.05
    caveat: *one-state
