# The study as it was run, with every default spelled out.
name: free-run
kind: series
rule: kosko
transfer: sigmoid
steepness: 5.0
loss: squared
order: 1
bias: false
free_run: [1, 5]
datasets:
- {name: synth3}
- {name: synth10}
- {name: bicup}
- {name: rainfall}
map_sizes: [6, 8, 10, 12]
dimensionalities: [2]
embedding: differences
membership: fcm
train_share: 0.7
concept_seed: 0
description: The same problems under the one-step loss and under a free run of five steps, to see 
  whether the ranking of the learners depends on the loss.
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
- {name: quasi_newton, use: quasi_newton, starts: 2, iterations: 2000, corrections: 20, tolerance: 
    1e-05}
seeds: [0]
evaluations: 20000
claims:
- says: Under the one-step loss, DE and informed PSO end below each other metaheuristic.
  source: Ours, as a control that this small grid shows the ranking at all
  where:
    free_run: [1]
  of:
    algorithm: [de, pso_informed]
  against:
    algorithm: [abc, ga, hs, ihs, pso]
  below: 1.0
- says: Under the free-run loss, DE and informed PSO still end below each other metaheuristic.
  source: Ours
  caveat: The maps have at most 12 concepts, and every learner keeps the parameters that it has for 
    the one-step loss.
  where:
    free_run: [5]
  of:
    algorithm: [de, pso_informed]
  against:
    algorithm: [abc, ga, hs, ihs, pso]
  below: 1.0
- says: Under the free-run loss, GA and both harmony searches still end below ABC and simple PSO.
  source: Ours
  caveat: The maps have at most 12 concepts, and every learner keeps the parameters that it has for 
    the one-step loss.
  where:
    free_run: [5]
  of:
    algorithm: [ga, hs, ihs]
  against:
    algorithm: [abc, pso]
  below: 1.0
- says: Under the free-run loss, a gradient descent still ends below every metaheuristic.
  source: Ours
  caveat: The descent has the exact gradient of the free run, and starts from a regression.
  where:
    free_run: [5]
  of:
    algorithm: [quasi_newton]
  against:
    algorithm: [abc, de, ga, hs, ihs, pso, pso_informed]
  below: 1.0
- says: Under the free-run loss, DE and informed PSO also have lower test errors than the others.
  source: Ours
  caveat: The maps have at most 12 concepts, and every learner keeps the parameters that it has for 
    the one-step loss.
  measure: test_error
  where:
    free_run: [5]
  of:
    algorithm: [de, pso_informed]
  against:
    algorithm: [abc, ga, hs, ihs, pso]
  below: 1.0
