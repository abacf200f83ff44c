# The study as it was run, with every default spelled out.
name: lags
kind: series
rule: kosko
transfer: sigmoid
steepness: 5.0
loss: squared
order: 1
bias: false
free_run: 1
datasets:
- {name: synth3}
- {name: synth10}
- {name: bicup}
- {name: rainfall}
map_sizes: [4, 10, 27]
dimensionalities: [2, 3]
embedding: lags
membership: fcm
train_share: 0.7
concept_seed: 0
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
seeds: [0, 1, 2]
evaluations: 20000
claims:
- says: DE and informed PSO reach lower errors than each of the other metaheuristics.
  source: Cisłak et al.
  of:
    algorithm: [de, pso_informed]
  against:
    algorithm: [abc, ga, hs, ihs, pso]
  below: 1.0
- says: Up to 10 concepts the choice hardly matters; ABC aside, the worst learner is within 10% of 
    the best.
  source: Cisłak et al.
  where:
    map_size: [4, 10]
    algorithm: [de, ga, hs, ihs, pso, pso_informed, lbfgsb]
  spread_over: algorithm
  below: 1.1
- says: Up to 10 concepts, ABC and simple PSO aside, the worst learner is within 10% of the best.
  source: Cisłak et al.
  where:
    map_size: [4, 10]
    algorithm: [de, ga, hs, ihs, pso_informed, lbfgsb]
  spread_over: algorithm
  below: 1.1
- says: Every metaheuristic but ABC has a lower error at 10 concepts than at 4.
  source: Cisłak et al.
  where:
    algorithm: [de, ga, hs, ihs, pso, pso_informed]
  of:
    map_size: [10]
  against:
    map_size: [4]
  below: 1.0
- says: ABC is the exception; its error is higher at 10 concepts than at 4.
  source: Cisłak et al.
  where:
    algorithm: [abc]
  of:
    map_size: [10]
  against:
    map_size: [4]
  above: 1.0
- says: DE and informed PSO keep improving; their error is lower at 27 concepts than at 10.
  source: Cisłak et al.
  where:
    algorithm: [de, pso_informed]
  of:
    map_size: [27]
  against:
    map_size: [10]
  below: 1.0
- says: Only they do; the other metaheuristics have a higher error at 27 concepts than at 10.
  source: Cisłak et al.
  where:
    algorithm: [abc, ga, hs, ihs, pso]
  of:
    map_size: [27]
  against:
    map_size: [10]
  above: 1.0
- says: At 27 concepts the gaps between metaheuristics reach two orders of magnitude.
  source: Cisłak et al.
  where:
    map_size: [27]
    algorithm: [abc, de, ga, hs, ihs, pso, pso_informed]
  spread_over: algorithm
  above: 100.0
  holds_for: some
- says: L-BFGS-B fails at 27 concepts; its error is over 10% above DE's.
  source: Cisłak et al.
  where:
    map_size: [27]
  of:
    algorithm: [lbfgsb]
  against:
    algorithm: [de]
  above: 1.1
- says: Repeats differ by a few percent; the worst of three seeds is within 5% of the best.
  source: Cisłak et al.
  where:
    algorithm: [abc, de, ga, hs, ihs, pso, pso_informed]
  spread_over: seed
  below: 1.05
