# The study as it was run, with every default spelled out.
name: budget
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
map_sizes: [4, 8, 17, 27]
dimensionalities: [3]
embedding: differences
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
seeds: [0, 1]
evaluations: 100000
claims:
- says: 200 iterations are enough on small maps; the error is by then within 5% of that at five 
    times as many.
  source: Cisłak et al.
  caveat: 'We read 200 iterations as 20,000 evaluations, which is more than 200 iterations of informed
    PSO. IHS is left out: its schedule stretches with the budget, so the first fifth of a long run is
    not a short run.'
  where:
    map_size: [4, 8]
    algorithm: [abc, de, ga, hs, pso, pso_informed]
  of:
    evaluations: [20000]
  against:
    evaluations: [100000]
  below: 1.05
- says: 200 iterations are enough on large maps; the error is by then within 5% of that at five 
    times as many.
  source: Cisłak et al.
  caveat: 'We read 200 iterations as 20,000 evaluations, which is more than 200 iterations of informed
    PSO. IHS is left out: its schedule stretches with the budget, so the first fifth of a long run is
    not a short run.'
  where:
    map_size: [17, 27]
    algorithm: [abc, de, ga, hs, pso, pso_informed]
  of:
    evaluations: [20000]
  against:
    evaluations: [100000]
  below: 1.05
- says: At five times the budget, DE and informed PSO still reach lower errors than each of the 
    others.
  source: Cisłak et al.
  caveat: The paper makes this claim for 200 iterations only.
  of:
    algorithm: [de, pso_informed]
  against:
    algorithm: [abc, ga, hs, ihs, pso]
  below: 1.0
