# The study as it was run, with every default spelled out.
name: tuned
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
map_sizes: [6, 10, 17, 22]
dimensionalities: [2]
embedding: differences
membership: fcm
train_share: 0.7
concept_seed: 0
description: The metaheuristics of Cisłak et al. with the paper's parameters and after equal tuning 
  on other series, to see whether the parameters decide the ranking.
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
seeds: [0, 1]
evaluations: 20000
tune:
  problems:
    datasets:
    - {name: mackey_glass}
    - {name: sunspots_yearly}
    map_sizes: [8, 20]
  trials: 32
  seeds: 1
  measure: train_error
  ranges:
    abc:
      population: {low: 10.0, high: 200.0, log: true, whole: true}
      employed: {low: 0.1, high: 0.9, log: false, whole: false}
      limit: {low: 2.0, high: 5000.0, log: true, whole: true}
    de:
      population: {low: 10.0, high: 200.0, log: true, whole: true}
      delta: {low: 0.05, high: 1.0, log: false, whole: false}
      crossover: {low: 0.0, high: 1.0, log: false, whole: false}
    ga:
      population: {low: 10.0, high: 200.0, log: true, whole: true}
      crossover: {low: 0.0, high: 1.0, log: false, whole: false}
      mutation: {low: 0.001, high: 0.2, log: true, whole: false}
      tournament: {low: 2.0, high: 20.0, log: false, whole: true}
      elite: {low: 0.0, high: 0.5, log: false, whole: false}
    hs:
      population: {low: 10.0, high: 200.0, log: true, whole: true}
      random_rate: {low: 0.0005, high: 0.3, log: true, whole: false}
      pitch_rate: {low: 0.01, high: 1.0, log: true, whole: false}
      width: {low: 0.002, high: 0.5, log: true, whole: false}
    ihs:
      population: {low: 10.0, high: 200.0, log: true, whole: true}
      random_rate: {low: 0.0005, high: 0.3, log: true, whole: false}
      first_pitch_rate: {low: 0.01, high: 1.0, log: true, whole: false}
      last_pitch_rate: {low: 0.01, high: 1.0, log: true, whole: false}
      first_width: {low: 0.02, high: 1.0, log: true, whole: false}
      last_width: {low: 1e-05, high: 0.05, log: true, whole: false}
    pso:
      population: {low: 10.0, high: 200.0, log: true, whole: true}
      pull: {low: 0.2, high: 4.0, log: false, whole: false}
      speed: {low: 0.002, high: 0.5, log: true, whole: false}
    pso_informed:
      population: {low: 10.0, high: 200.0, log: true, whole: true}
      informants: {low: 1.0, high: 10.0, log: false, whole: true}
      inertia: {low: 0.3, high: 0.9, log: false, whole: false}
      own_pull: {low: 0.3, high: 2.2, log: false, whole: false}
      social_pull: {low: 0.3, high: 2.2, log: false, whole: false}
  defaults: true
claims:
- says: With the paper's parameters, DE and informed PSO end below each other metaheuristic.
  source: Cisłak et al.
  caveat: This is the control. It shows whether this smaller grid gives the ranking at all.
  of:
    algorithm: [de (default), pso_informed (default)]
  against:
    algorithm: [abc (default), ga (default), hs (default), ihs (default), pso (default)]
  below: 1.0
- says: After equal tuning, DE and informed PSO still end below each other metaheuristic.
  source: Cisłak et al.
  caveat: The ranges are ours, 32 trials cover few parameters better than many, and one setting 
    serves all sizes.
  of:
    algorithm: [de, pso_informed]
  against:
    algorithm: [abc, ga, hs, ihs, pso]
  below: 1.0
- says: After equal tuning the choice hardly matters; the worst learner is within 10% of the best.
  source: Ours, as the opposite answer to their worry
  caveat: The ranges are ours, 32 trials cover few parameters better than many, and one setting 
    serves all sizes.
  where:
    algorithm: [abc, de, ga, hs, ihs, pso, pso_informed]
  spread_over: algorithm
  below: 1.1
- says: Tuning lowers the error of ABC by more than 10%.
  source: Ours
  caveat: The ranges are ours, 32 trials cover few parameters better than many, and one setting 
    serves all sizes.
  of:
    algorithm: [abc]
  against:
    algorithm: [abc (default)]
  below: 0.9
- says: Tuning lowers the error of simple PSO by more than 10%.
  source: Ours
  caveat: The ranges are ours, 32 trials cover few parameters better than many, and one setting 
    serves all sizes.
  of:
    algorithm: [pso]
  against:
    algorithm: [pso (default)]
  below: 0.9
- says: DE with the paper's parameters ends below each of the five others, even once they are tuned.
  source: Ours, as the strongest form of their ranking
  caveat: The ranges are ours, 32 trials cover few parameters better than many, and one setting 
    serves all sizes.
  of:
    algorithm: [de (default)]
  against:
    algorithm: [abc, ga, hs, ihs, pso]
  below: 1.0
