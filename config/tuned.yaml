# Cisłak, Homenda and Jastrzębska, in "A Study on Fuzzy Cognitive Map Optimization Using
# Metaheuristics", worry that their fixed parameters decide their ranking. Here each of their
# metaheuristics gets the same trials on two other series, and then runs both tuned and untuned on
# their four. The claims were fixed before any run.
name: tuned
description: >-
  The metaheuristics of Cisłak et al. with the paper's parameters and after equal tuning on other
  series, to see whether the parameters decide the ranking.
datasets: [synth3, synth10, bicup, rainfall]
map_sizes: [6, 10, 17, 22]
dimensionalities: [2]
algorithms: [abc, de, ga, hs, ihs, pso, pso_informed]
seeds: 2
evaluations: 20000

tune:
  problems: {datasets: [mackey_glass, sunspots_yearly], map_sizes: [8, 20]}
  trials: 32

claims:
  - says: With the paper's parameters, DE and informed PSO end below each other metaheuristic.
    source: &paper Cisłak et al.
    of: {algorithm: [de (default), pso_informed (default)]}
    against: {algorithm: [abc (default), ga (default), hs (default), ihs (default), pso (default)]}
    below: 1
    caveat: This is the control. It shows whether this smaller grid gives the ranking at all.

  - says: After equal tuning, DE and informed PSO still end below each other metaheuristic.
    source: *paper
    of: {algorithm: [de, pso_informed]}
    against: {algorithm: [abc, ga, hs, ihs, pso]}
    below: 1
    caveat: &effort >-
      The ranges are ours, 32 trials cover few parameters better than many, and one setting serves
      all sizes.

  - says: After equal tuning the choice hardly matters; the worst learner is within 10% of the best.
    source: Ours, as the opposite answer to their worry
    where: {algorithm: [abc, de, ga, hs, ihs, pso, pso_informed]}
    spread_over: algorithm
    below: 1.1
    caveat: *effort

  - says: Tuning lowers the error of ABC by more than 10%.
    source: Ours
    of: {algorithm: abc}
    against: {algorithm: abc (default)}
    below: 0.9
    caveat: *effort

  - says: Tuning lowers the error of simple PSO by more than 10%.
    source: Ours
    of: {algorithm: pso}
    against: {algorithm: pso (default)}
    below: 0.9
    caveat: *effort

  - says: DE with the paper's parameters ends below each of the five others, even once they are tuned.
    source: Ours, as the strongest form of their ranking
    of: {algorithm: de (default)}
    against: {algorithm: [abc, ga, hs, ihs, pso]}
    below: 1
    caveat: *effort
