# The study as it was run, with every default spelled out.
name: dream4
kind: measured
rule: kosko
transfer: sigmoid
steepness: 5.0
loss: squared
order: 1
bias: false
free_run: 1
datasets:
- {name: dream4_1}
- {name: dream4_2}
- {name: dream4_3}
- {name: dream4_4}
- {name: dream4_5}
store_networks: false
scaling: range
train_share: 0.7
description: ''
algorithms:
- {name: abc, use: abc, population: 100, employed: 0.5, limit: 3}
- {name: de, use: de, population: 100, delta: 0.25, crossover: 0.5, per_column: false}
- {name: ga, use: ga, population: 100, crossover: 0.2, mutation: 0.05, tournament: 10, elite: 0.25}
- {name: hs, use: hs, population: 100, random_rate: 0.1, pitch_rate: 0.3, width: 0.01, per_column: 
    false}
- {name: ihs, use: ihs, population: 100, random_rate: 0.1, first_pitch_rate: 0.1, last_pitch_rate: 
    0.9, first_width: 0.75, last_width: 0.0001, per_column: false}
- {name: pso, use: pso, population: 100, pull: 1.5, speed: 0.125, per_column: false}
- {name: pso_informed, use: pso_informed, population: 0, informants: 3, inertia: 0.7213475204444817, 
    own_pull: 1.1931471805599454, social_pull: 1.1931471805599454, per_column: false}
- {name: lbfgsb, use: lbfgsb, numeric_gradient: false, difference: 0.001, corrections: 10, tolerance: 
    0.0}
- {name: nhl, use: nhl, rate: 0.01, decay: 0.001, passes: null, tolerance: 0.0001, recorded: false, 
    retention: null}
- {name: ahl, use: ahl, rate: 0.01, forgetting: 0.001, decay: 0.001, passes: null, tolerance: 0.0001,
  order: null}
- {name: dhl, use: dhl, rate: 0.1, passes: 1}
- {name: egda, use: egda, first_step: 0.2, last_step: 0.001, drain: 0.1}
- {name: sa, use: sa, first_step: 0.2, last_step: 0.001, first_temperature: 0.001, last_temperature: 
    1e-08}
- name: nhl_egda
  chain:
  - {use: nhl, rate: 0.01, decay: 0.001, passes: null, tolerance: 0.0001, recorded: false, retention: 
      null}
  - {use: egda, first_step: 0.2, last_step: 0.001, drain: 0.1}
- name: nhl_de
  chain:
  - {use: nhl, rate: 0.01, decay: 0.001, passes: null, tolerance: 0.0001, recorded: false, retention: 
      null}
  - {use: de, population: 100, delta: 0.25, crossover: 0.5, per_column: false}
- name: nhl_rcga
  chain:
  - {use: nhl, rate: 0.01, decay: 0.001, passes: null, tolerance: 0.0001, recorded: false, retention: 
      null}
  - {use: rcga, population: 20, crossover: 0.9, mutation: null, shrink: 3.0, tournament: 4, roulette: 
      false, elite: 0.05}
- {name: rcga, use: rcga, population: 20, crossover: 0.9, mutation: null, shrink: 3.0, tournament: 4,
  roulette: false, elite: 0.05}
- {name: es, use: es, population: 100, parents: 0.15, first_step: 0.1, adaptation: 1.0}
- {name: bbbc, use: bbbc, population: 10, spread: 3.0, centre_of_mass: false}
- {name: random, use: random, per_column: false}
- {name: gauss_newton, use: gauss_newton, starts: null, iterations: 100, tolerance: 1e-06, ridge: 
    0.0, l1: 0.0}
- {name: least_squares, use: least_squares, ridge: 0.0}
- {name: lasso, use: lasso, l1: null, folds: 5}
- {name: de_split, use: de_split, population: 100, delta: 0.25, crossover: 0.5, per_column: true}
- {name: shade, use: shade, population: 100, history: 100, greed: 0.2, per_column: false}
- {name: cmaes, use: cmaes, population: null, first_step: 0.2, separable_above: 64}
- {name: sparse_bayes, use: sparse_bayes, sweeps: 1000, hubs: 0.5, temperature: null, 
    find_perturbation: true}
seeds: [0, 1, 2, 3, 4]
evaluations: 20000
claims:
- says: The weights of the regression learners tell true edges from absent ones better than chance.
  source: Ours
  measure: auroc
  where:
    algorithm: [gauss_newton, least_squares, lasso]
  above: 0.5
  holds_for: every
