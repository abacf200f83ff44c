# The study as it was run, with every default spelled out.
name: metaheuristics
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
map_sizes: [4, 6, 8, 10, 12, 17, 22, 27]
dimensionalities: [2, 3]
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
- {name: lbfgsb, use: lbfgsb, numeric_gradient: false, difference: 0.001, corrections: 10, tolerance: 
    0.0}
- {name: random, use: random, per_column: false}
- {name: gauss_newton, use: gauss_newton, starts: null, iterations: 100, tolerance: 1e-06, ridge: 
    0.0, l1: 0.0}
- {name: least_squares, use: least_squares, ridge: 0.0}
- {name: lasso, use: lasso, l1: null, folds: 5}
- {name: de_split, use: de_split, population: 100, delta: 0.25, crossover: 0.5, per_column: true}
- {name: shade, use: shade, population: 100, history: 100, greed: 0.2, per_column: false}
- {name: cmaes, use: cmaes, population: null, first_step: 0.2, separable_above: 64}
seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
evaluations: 20000
claims:
- says: DE and informed PSO reach lower errors than each of the other metaheuristics.
  source: Cisłak et al.
  caveat: 'We give every learner 20,000 evaluations, where the paper gives each 200 iterations. That favours
    informed PSO, whose swarm is smaller. Our concepts could matter too: the studies lags and gaussian
    repeat this test with others.'
  of:
    algorithm: [de, pso_informed]
  against:
    algorithm: [abc, ga, hs, ihs, pso]
  below: 1.0
- says: Up to 10 concepts the choice hardly matters; ABC aside, the worst learner is within 10% of 
    the best.
  source: Cisłak et al.
  caveat: The paper calls the differences "rather insignificant"; 10% is our reading of that. One 
    weak learner decides this test, and simple PSO is the one that the paper describes least, so the
    next claim leaves it out.
  where:
    map_size: [4, 6, 8, 10]
    algorithm: [de, ga, hs, ihs, pso, pso_informed, lbfgsb]
  spread_over: algorithm
  below: 1.1
- says: Up to 10 concepts, ABC and simple PSO aside, the worst learner is within 10% of the best.
  source: Cisłak et al.
  caveat: The paper does not say how it makes its concepts. The studies lags and gaussian repeat 
    this test with another embedding and another membership function.
  where:
    map_size: [4, 6, 8, 10]
    algorithm: [de, ga, hs, ihs, pso_informed, lbfgsb]
  spread_over: algorithm
  below: 1.1
- says: Every metaheuristic but ABC has a lower error at 10 concepts than at 4.
  source: Cisłak et al.
  caveat: The paper does not say how it makes its concepts. The studies lags and gaussian repeat 
    this test with another embedding and another membership function.
  where:
    algorithm: [de, ga, hs, ihs, pso, pso_informed]
  of:
    map_size: [10]
  against:
    map_size: [4]
  below: 1.0
- says: ABC is the exception; its error is higher at 10 concepts than at 4.
  source: Cisłak et al.
  caveat: We send out at most one scout per cycle, as the original ABC does; with an abandon limit 
    of 3, more scouts would make it much worse. The studies lags and gaussian repeat this test.
  where:
    algorithm: [abc]
  of:
    map_size: [10]
  against:
    map_size: [4]
  above: 1.0
- says: DE and informed PSO keep improving; their error is lower at 27 concepts than at 10.
  source: Cisłak et al.
  caveat: Our memberships sum to 1, so even a constant prediction has a lower error on a larger map.
    The studies lags and gaussian repeat this test with other concepts.
  where:
    algorithm: [de, pso_informed]
  of:
    map_size: [27]
  against:
    map_size: [10]
  below: 1.0
- says: Only they do; the other metaheuristics have a higher error at 27 concepts than at 10.
  source: Cisłak et al.
  caveat: Our memberships sum to 1, so even a constant prediction has a lower error on a larger map.
    The studies lags and gaussian repeat this test with other concepts.
  where:
    algorithm: [abc, ga, hs, ihs, pso]
  of:
    map_size: [27]
  against:
    map_size: [10]
  above: 1.0
- says: At 27 concepts the gaps between metaheuristics reach two orders of magnitude.
  source: Cisłak et al.
  caveat: The gap is bounded by how low the best error can go, which depends on the concepts. The 
    studies lags and gaussian repeat this test with others.
  where:
    map_size: [27]
    algorithm: [abc, de, ga, hs, ihs, pso, pso_informed]
  spread_over: algorithm
  above: 100.0
  holds_for: some
- says: L-BFGS-B fails from 17 concepts on; its error is over 10% above DE's.
  source: Cisłak et al.
  caveat: We give L-BFGS-B the exact gradient and tight tolerances. A numeric gradient costs one 
    evaluation per weight; the study variants repeats this test with one.
  where:
    map_size: [17, 22, 27]
  of:
    algorithm: [lbfgsb]
  against:
    algorithm: [de]
  above: 1.1
- says: Among the learners of one problem, more weights at ±1 go with a higher error.
  source: Cisłak et al.
  caveat: We clip positions to the bounds, and our L-BFGS-B has the exact gradient. The study 
    variants repeats the test across sizes with a numeric gradient.
  where:
    algorithm: [abc, de, ga, hs, ihs, pso, pso_informed, lbfgsb]
  correlated_with: saturation
  above: 0.0
- says: As maps grow, simple PSO and L-BFGS-B have a higher error where more weights are at ±1.
  source: Cisłak et al.
  caveat: We clip positions to the bounds, and our L-BFGS-B has the exact gradient. The study 
    variants repeats the test across sizes with a numeric gradient.
  where:
    algorithm: [pso, lbfgsb]
  correlated_with: saturation
  correlated_over: map_size
  above: 0.0
- says: Repeats differ by a few percent; the worst of ten seeds is within 5% of the best.
  source: Cisłak et al.
  caveat: The paper repeated its runs "a few times", and the range of ten repeats is wider than that
    of a few. The studies lags and gaussian repeat this test with three.
  where:
    algorithm: [abc, de, ga, hs, ihs, pso, pso_informed]
  spread_over: seed
  below: 1.05
