# The study as it was run, with every default spelled out.
name: variants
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
map_sizes: [10, 17, 27]
dimensionalities: [2, 3]
embedding: differences
membership: fcm
train_share: 0.7
concept_seed: 0
description: ''
algorithms:
- {name: de, use: de, population: 100, delta: 0.25, crossover: 0.5, per_column: false}
- {name: ga, use: ga, population: 100, crossover: 0.2, mutation: 0.05, tournament: 10, elite: 0.25}
- {name: ga-calm, use: ga, population: 100, crossover: 0.8, mutation: 0.01, tournament: 10, elite: 
    0.25}
- {name: hs, use: hs, population: 100, random_rate: 0.1, pitch_rate: 0.3, width: 0.01, per_column: 
    false}
- {name: hs-calm, use: hs, population: 100, random_rate: 0.01, pitch_rate: 0.3, width: 0.01, 
    per_column: false}
- {name: lbfgsb, use: lbfgsb, numeric_gradient: false, difference: 0.001, corrections: 10, tolerance: 
    0.0}
- {name: lbfgsb-numeric, use: lbfgsb, numeric_gradient: true, difference: 0.001, corrections: 10, 
    tolerance: 0.0}
seeds: [0, 1, 2]
evaluations: 20000
claims:
- says: Less mutation and more crossover help the GA.
  source: Cisłak et al.
  caveat: The paper gives no rates for this variant; 0.01 and 0.8 are ours.
  of:
    algorithm: [ga-calm]
  against:
    algorithm: [ga]
  below: 1.0
- says: Even so, the GA stays worse than DE.
  source: Cisłak et al.
  caveat: The paper gives no rates for this variant; 0.01 and 0.8 are ours.
  of:
    algorithm: [ga-calm]
  against:
    algorithm: [de]
  above: 1.0
- says: Less mutation helps harmony search.
  source: Cisłak et al.
  caveat: We take the paper's 1% to be the rate of random values, and leave the pitch rate alone.
  of:
    algorithm: [hs-calm]
  against:
    algorithm: [hs]
  below: 1.0
- says: With a numeric gradient, L-BFGS-B fails from 17 concepts on; its error is over 10% above 
    DE's.
  source: Cisłak et al.
  caveat: The paper gives neither the start nor the stopping rule of its L-BFGS-B. Ours stops at 
    20,000 evaluations, which is 27 numeric gradients at 27 concepts.
  where:
    map_size: [17, 27]
  of:
    algorithm: [lbfgsb-numeric]
  against:
    algorithm: [de]
  above: 1.1
- says: With a numeric gradient, L-BFGS-B succeeds at 10 concepts; its error is within 10% of DE's.
  source: Cisłak et al.
  caveat: The paper gives neither the start nor the stopping rule of its L-BFGS-B. Ours stops at 
    20,000 evaluations, which is 27 numeric gradients at 27 concepts.
  where:
    map_size: [10]
  of:
    algorithm: [lbfgsb-numeric]
  against:
    algorithm: [de]
  below: 1.1
- says: As maps grow, L-BFGS-B with a numeric gradient has a higher error where more weights are at 
    ±1.
  source: Cisłak et al.
  caveat: The paper gives neither the start nor the stopping rule of its L-BFGS-B. Ours stops at 
    20,000 evaluations, which is 27 numeric gradients at 27 concepts.
  where:
    algorithm: [lbfgsb-numeric]
  correlated_with: saturation
  correlated_over: map_size
  above: 0.0
