# The metaheuristics study on a smaller grid, with Gaussian memberships in place of those of c-means.
# It repeats the claims whose verdict our choice of concepts could explain.
name: gaussian
datasets: [synth3, synth10, bicup, rainfall]
map_sizes: [4, 10, 27]
dimensionalities: [2, 3]
membership: gaussian
algorithms: [abc, de, ga, hs, ihs, pso, pso_informed, lbfgsb]
seeds: 3
evaluations: 20000

claims:
  - says: DE and informed PSO reach lower errors than each of the other metaheuristics.
    source: &paper Cisłak et al.
    of: {algorithm: [de, pso_informed]}
    against: {algorithm: [abc, ga, hs, ihs, pso]}
    below: 1

  - says: Up to 10 concepts the choice hardly matters; ABC aside, the worst learner is within 10% of the best.
    source: *paper
    where: {map_size: [4, 10], algorithm: [de, ga, hs, ihs, pso, pso_informed, lbfgsb]}
    spread_over: algorithm
    below: 1.1

  - says: Up to 10 concepts, ABC and simple PSO aside, the worst learner is within 10% of the best.
    source: *paper
    where: {map_size: [4, 10], algorithm: [de, ga, hs, ihs, pso_informed, lbfgsb]}
    spread_over: algorithm
    below: 1.1

  - says: Every metaheuristic but ABC has a lower error at 10 concepts than at 4.
    source: *paper
    where: {algorithm: [de, ga, hs, ihs, pso, pso_informed]}
    of: {map_size: 10}
    against: {map_size: 4}
    below: 1

  - says: ABC is the exception; its error is higher at 10 concepts than at 4.
    source: *paper
    where: {algorithm: abc}
    of: {map_size: 10}
    against: {map_size: 4}
    above: 1

  - says: DE and informed PSO keep improving; their error is lower at 27 concepts than at 10.
    source: *paper
    where: {algorithm: [de, pso_informed]}
    of: {map_size: 27}
    against: {map_size: 10}
    below: 1

  - says: Only they do; the other metaheuristics have a higher error at 27 concepts than at 10.
    source: *paper
    where: {algorithm: [abc, ga, hs, ihs, pso]}
    of: {map_size: 27}
    against: {map_size: 10}
    above: 1

  - says: At 27 concepts the gaps between metaheuristics reach two orders of magnitude.
    source: *paper
    where: {map_size: 27, algorithm: &metaheuristics [abc, de, ga, hs, ihs, pso, pso_informed]}
    spread_over: algorithm
    above: 100
    holds_for: some

  - says: L-BFGS-B fails at 27 concepts; its error is over 10% above DE's.
    source: *paper
    where: {map_size: 27}
    of: {algorithm: lbfgsb}
    against: {algorithm: de}
    above: 1.1

  - says: Repeats differ by a few percent; the worst of three seeds is within 5% of the best.
    source: *paper
    where: {algorithm: *metaheuristics}
    spread_over: seed
    below: 1.05
