# Does the ranking of the learners survive when the loss is taken over five steps of the map's own
# predictions? That loss does not split by concept, so it is the fair ground for metaheuristics.
# The claims restate the one-step ranking of the study metaheuristics, and were fixed before any run.
name: free-run
description: >-
  The same problems under the one-step loss and under a free run of five steps, to see whether the
  ranking of the learners depends on the loss.
datasets: [synth3, synth10, bicup, rainfall]
map_sizes: [6, 8, 10, 12]
dimensionalities: [2]
free_run: [1, 5]
algorithms: [abc, de, ga, hs, ihs, pso, pso_informed, quasi_newton]
seeds: 1 # problems are the blocks of every test, so the runs go to more of them
evaluations: 20000

claims:
  - says: Under the one-step loss, DE and informed PSO end below each other metaheuristic.
    source: Ours, as a control that this small grid shows the ranking at all
    where: {free_run: 1}
    of: &leaders {algorithm: [de, pso_informed]}
    against: &followers {algorithm: [abc, ga, hs, ihs, pso]}
    below: 1

  - says: Under the free-run loss, DE and informed PSO still end below each other metaheuristic.
    source: Ours
    where: {free_run: 5}
    of: *leaders
    against: *followers
    below: 1
    caveat: &small >-
      The maps have at most 12 concepts, and every learner keeps the parameters that it has for the
      one-step loss.

  - says: Under the free-run loss, GA and both harmony searches still end below ABC and simple PSO.
    source: Ours
    where: {free_run: 5}
    of: {algorithm: [ga, hs, ihs]}
    against: {algorithm: [abc, pso]}
    below: 1
    caveat: *small

  - says: Under the free-run loss, a gradient descent still ends below every metaheuristic.
    source: Ours
    where: {free_run: 5}
    of: {algorithm: quasi_newton}
    against: {algorithm: [abc, de, ga, hs, ihs, pso, pso_informed]}
    below: 1
    caveat: The descent has the exact gradient of the free run, and starts from a regression.

  - says: Under the free-run loss, DE and informed PSO also have lower test errors than the others.
    source: Ours
    measure: test_error
    where: {free_run: 5}
    of: *leaders
    against: *followers
    below: 1
    caveat: *small
