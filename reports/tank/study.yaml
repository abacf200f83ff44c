# The study as it was run, with every default spelled out.
name: tank
kind: control
datasets:
- {name: tank}
least_change: true
least_weight: 0.01
description: ''
algorithms:
- {name: sqp, use: sqp, starts: 10, iterations: 100}
- {name: nhl, use: nhl, rate: 0.01, decay: 0.001, passes: null, tolerance: 0.0001, recorded: false, 
    retention: null}
- {name: egda, use: egda, first_step: 0.2, last_step: 0.001, drain: 0.1}
- {name: sa, use: sa, first_step: 0.2, last_step: 0.001, first_temperature: 0.001, last_temperature: 
    1e-08}
- name: nhl_egda
  chain:
  - {use: nhl, rate: 0.01, decay: 0.001, passes: null, tolerance: 0.0001, recorded: false, retention: 
      null}
  - {use: egda, first_step: 0.2, last_step: 0.001, drain: 0.1}
- {name: de, use: de, population: 100, delta: 0.25, crossover: 0.5, per_column: false}
- {name: pso_informed, use: pso_informed, population: 0, informants: 3, inertia: 0.7213475204444817, 
    own_pull: 1.1931471805599454, social_pull: 1.1931471805599454, per_column: false}
- {name: ga, use: ga, population: 100, crossover: 0.2, mutation: 0.05, tournament: 10, elite: 0.25}
- {name: random, use: random, per_column: false}
seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
evaluations: 20000
claims:
- says: NHL, EGDA and the hybrid each bring the tank inside both ranges, with most seeds.
  source: Ours
  caveat: Our NHL stops as soon as the steady state is inside the ranges, which the paper's does 
    not.
  measure: inside
  where:
    algorithm: [nhl, egda, nhl_egda]
  above: 0.5
  holds_for: every
- says: DE, EGDA and the hybrid each move the weights less than 1.2 times as far as SQP.
  source: Ours
  caveat: SQP uses exact derivatives of the steady state; the others see only the error.
  of:
    algorithm: [de, egda, nhl_egda]
  against:
    algorithm: [sqp]
  below: 1.2
  holds_for: every
- says: NHL alone moves the weights more than 1.2 times as far as SQP.
  source: Ours
  caveat: NHL's update does not look at the ranges or at the size of the change.
  of:
    algorithm: [nhl]
  against:
    algorithm: [sqp]
  above: 1.2
  holds_for: every
- says: Uniform sampling moves the weights more than 1.2 times as far as SQP.
  source: Ours
  caveat: SQP uses exact derivatives of the steady state; the others see only the error.
  of:
    algorithm: [random]
  against:
    algorithm: [sqp]
  above: 1.2
  holds_for: every
