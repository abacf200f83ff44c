# The study of Cisłak, Homenda and Jastrzębska, "A Study on Fuzzy Cognitive Map Optimization Using
# Metaheuristics", with learners of ours beside theirs. The claims are about theirs alone.
name: metaheuristics
datasets: [synth3, synth10, bicup, rainfall]
map_sizes: [4, 6, 8, 10, 12, 17, 22, 27]
dimensionalities: [2, 3]
algorithms:
  [abc, de, ga, hs, ihs, pso, pso_informed, lbfgsb,
   random, gauss_newton, least_squares, lasso, de_split, shade, cmaes]
seeds: 10
evaluations: 20000

claims:
  - says: DE and informed PSO reach lower errors than each of the other metaheuristics.
    source: &paper Cisłak et al.
    of: {algorithm: [de, pso_informed]}
    against: {algorithm: [abc, ga, hs, ihs, pso]}
    below: 1
    caveat: >-
      We give every learner 20,000 evaluations, where the paper gives each 200 iterations. That
      favours informed PSO, whose swarm is smaller. Our concepts could matter too: the studies
      lags and gaussian repeat this test with others.

  - says: Up to 10 concepts the choice hardly matters; ABC aside, the worst learner is within 10% of the best.
    source: *paper
    where: {map_size: [4, 6, 8, 10], algorithm: [de, ga, hs, ihs, pso, pso_informed, lbfgsb]}
    spread_over: algorithm
    below: 1.1
    caveat: >-
      The paper calls the differences "rather insignificant"; 10% is our reading of that. One weak
      learner decides this test, and simple PSO is the one that the paper describes least, so the
      next claim leaves it out.

  - says: Up to 10 concepts, ABC and simple PSO aside, the worst learner is within 10% of the best.
    source: *paper
    where: {map_size: [4, 6, 8, 10], algorithm: [de, ga, hs, ihs, pso_informed, lbfgsb]}
    spread_over: algorithm
    below: 1.1
    caveat: &concepts >-
      The paper does not say how it makes its concepts. The studies lags and gaussian repeat this
      test with another embedding and another membership function.

  - says: Every metaheuristic but ABC has a lower error at 10 concepts than at 4.
    source: *paper
    where: {algorithm: [de, ga, hs, ihs, pso, pso_informed]}
    of: {map_size: 10}
    against: {map_size: 4}
    below: 1
    caveat: *concepts

  - says: ABC is the exception; its error is higher at 10 concepts than at 4.
    source: *paper
    where: {algorithm: abc}
    of: {map_size: 10}
    against: {map_size: 4}
    above: 1
    caveat: >-
      We send out at most one scout per cycle, as the original ABC does; with an abandon limit of
      3, more scouts would make it much worse. The studies lags and gaussian repeat this test.

  - says: DE and informed PSO keep improving; their error is lower at 27 concepts than at 10.
    source: *paper
    where: {algorithm: [de, pso_informed]}
    of: {map_size: 27}
    against: {map_size: 10}
    below: 1
    caveat: &shrinking >-
      Our memberships sum to 1, so even a constant prediction has a lower error on a larger map.
      The studies lags and gaussian repeat this test with other concepts.

  - says: Only they do; the other metaheuristics have a higher error at 27 concepts than at 10.
    source: *paper
    where: {algorithm: [abc, ga, hs, ihs, pso]}
    of: {map_size: 27}
    against: {map_size: 10}
    above: 1
    caveat: *shrinking

  - says: At 27 concepts the gaps between metaheuristics reach two orders of magnitude.
    source: *paper
    where: {map_size: 27, algorithm: &metaheuristics [abc, de, ga, hs, ihs, pso, pso_informed]}
    spread_over: algorithm
    above: 100
    holds_for: some
    caveat: >-
      The gap is bounded by how low the best error can go, which depends on the concepts. The
      studies lags and gaussian repeat this test with others.

  - says: L-BFGS-B fails from 17 concepts on; its error is over 10% above DE's.
    source: *paper
    where: {map_size: [17, 22, 27]}
    of: {algorithm: lbfgsb}
    against: {algorithm: de}
    above: 1.1
    caveat: >-
      We give L-BFGS-B the exact gradient and tight tolerances. A numeric gradient costs one
      evaluation per weight; the study variants repeats this test with one.

  - says: Among the learners of one problem, more weights at ±1 go with a higher error.
    source: *paper
    where: {algorithm: [abc, de, ga, hs, ihs, pso, pso_informed, lbfgsb]}
    correlated_with: saturation
    above: 0
    caveat: &clipping >-
      We clip positions to the bounds, and our L-BFGS-B has the exact gradient. The study variants
      repeats the test across sizes with a numeric gradient.

  - says: As maps grow, simple PSO and L-BFGS-B have a higher error where more weights are at ±1.
    source: *paper
    where: {algorithm: [pso, lbfgsb]}
    correlated_with: saturation
    correlated_over: map_size
    above: 0
    caveat: *clipping

  - says: Repeats differ by a few percent; the worst of ten seeds is within 5% of the best.
    source: *paper
    where: {algorithm: *metaheuristics}
    spread_over: seed
    below: 1.05
    caveat: >-
      The paper repeated its runs "a few times", and the range of ten repeats is wider than that
      of a few. The studies lags and gaussian repeat this test with three.
