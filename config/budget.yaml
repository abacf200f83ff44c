# The metaheuristics of Cisłak et al. at five times their budget, on a smaller grid.
name: budget
datasets: [synth3, synth10, bicup, rainfall]
map_sizes: [4, 8, 17, 27]
dimensionalities: [3]
algorithms: [abc, de, ga, hs, ihs, pso, pso_informed]
seeds: 2
evaluations: 100000

claims:
  - says: 200 iterations are enough on small maps; the error is by then within 5% of that at five times as many.
    source: &paper Cisłak et al.
    where: {map_size: [4, 8], algorithm: &unscheduled [abc, de, ga, hs, pso, pso_informed]}
    of: {evaluations: 20000}
    against: {evaluations: 100000}
    below: 1.05
    caveat: &iterations >-
      We read 200 iterations as 20,000 evaluations, which is more than 200 iterations of informed
      PSO. IHS is left out: its schedule stretches with the budget, so the first fifth of a long
      run is not a short run.

  - says: 200 iterations are enough on large maps; the error is by then within 5% of that at five times as many.
    source: *paper
    where: {map_size: [17, 27], algorithm: *unscheduled}
    of: {evaluations: 20000}
    against: {evaluations: 100000}
    below: 1.05
    caveat: *iterations

  - says: At five times the budget, DE and informed PSO still reach lower errors than each of the others.
    source: *paper
    of: {algorithm: [de, pso_informed]}
    against: {algorithm: [abc, ga, hs, ihs, pso]}
    below: 1
    caveat: The paper makes this claim for 200 iterations only.
