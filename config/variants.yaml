# Variants that Cisłak et al. mention, and L-BFGS-B as they may have run it.
name: variants
datasets: [synth3, synth10, bicup, rainfall]
map_sizes: [10, 17, 27]
dimensionalities: [2, 3]
algorithms:
  - de
  - ga
  - {name: ga-calm, use: ga, mutation: 0.01, crossover: 0.8}
  - hs
  - {name: hs-calm, use: hs, random_rate: 0.01}
  - lbfgsb
  - {name: lbfgsb-numeric, use: lbfgsb, numeric_gradient: true}
seeds: 3
evaluations: 20000

claims:
  - says: Less mutation and more crossover help the GA.
    source: &paper Cisłak et al.
    of: {algorithm: ga-calm}
    against: {algorithm: ga}
    below: 1
    caveat: The paper gives no rates for this variant; 0.01 and 0.8 are ours.

  - says: Even so, the GA stays worse than DE.
    source: *paper
    of: {algorithm: ga-calm}
    against: {algorithm: de}
    above: 1
    caveat: The paper gives no rates for this variant; 0.01 and 0.8 are ours.

  - says: Less mutation helps harmony search.
    source: *paper
    of: {algorithm: hs-calm}
    against: {algorithm: hs}
    below: 1
    caveat: We take the paper's 1% to be the rate of random values, and leave the pitch rate alone.

  - says: With a numeric gradient, L-BFGS-B fails from 17 concepts on; its error is over 10% above DE's.
    source: *paper
    where: {map_size: [17, 27]}
    of: {algorithm: lbfgsb-numeric}
    against: {algorithm: de}
    above: 1.1
    caveat: &stopping >-
      The paper gives neither the start nor the stopping rule of its L-BFGS-B. Ours stops at 20,000
      evaluations, which is 27 numeric gradients at 27 concepts.

  - says: With a numeric gradient, L-BFGS-B succeeds at 10 concepts; its error is within 10% of DE's.
    source: *paper
    where: {map_size: 10}
    of: {algorithm: lbfgsb-numeric}
    against: {algorithm: de}
    below: 1.1
    caveat: *stopping

  - says: As maps grow, L-BFGS-B with a numeric gradient has a higher error where more weights are at ±1.
    source: *paper
    where: {algorithm: lbfgsb-numeric}
    correlated_with: saturation
    correlated_over: map_size
    above: 0
    caveat: *stopping
