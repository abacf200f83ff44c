# The study as it was run, with every default spelled out.
name: steady
kind: recovery
rule: modified
transfer: sigmoid
steepness: 1.0
loss: absolute
order: 1
bias: false
free_run: 1
map_sizes: [5, 10, 20]
densities: [0.4]
noises: [0.0]
priors: [none]
maps: 6
records: steady
starts: 100
steps: 5
expert_noise: 0.2
description: ''
algorithms:
- {name: nhl, use: nhl, rate: 0.0022, decay: 0.091, passes: 33, tolerance: 0.0001, recorded: true, 
    retention: null}
- {name: egda, use: egda, first_step: 1.0, last_step: 1e-05, drain: 0.068}
- {name: sa, use: sa, first_step: 0.081, last_step: 0.00012, first_temperature: 1.6e-06, 
    last_temperature: 1.3e-09}
- name: nhl_egda
  chain:
  - {use: nhl, rate: 7.4e-05, decay: 0.00067, passes: 11, tolerance: 0.0001, recorded: false, 
      retention: null}
  - {use: egda, first_step: 0.59, last_step: 1e-05, drain: 0.01}
- {name: gauss_newton, use: gauss_newton, starts: null, iterations: 100, tolerance: 1e-06, ridge: 
    0.0, l1: 0.0}
seeds: [0, 1, 2, 3, 4]
evaluations: 20000
claims:
- says: Steady states suffice for the hybrid to learn a map, to a mean weight error under 0.05.
  source: Ren
  caveat: "We use the steepness of the paper's examples, 1. A steeper map can have several steady states,
    which would tell more. The threshold is ours: the least weight that counts as an edge."
  measure: weight_error
  where:
    algorithm: [nhl_egda]
  below: 0.05
- says: Steady states suffice for Gauss-Newton to learn a map, to a mean weight error under 0.05.
  source: Ren
  caveat: "We use the steepness of the paper's examples, 1. A steeper map can have several steady states,
    which would tell more. The threshold is ours: the least weight that counts as an edge."
  measure: weight_error
  where:
    algorithm: [gauss_newton]
  below: 0.05
