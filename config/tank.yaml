# Ren's industrial example: tune the experts' map of a tank until it settles inside two ranges.
name: tank
kind: control
datasets: [tank]
algorithms: [nhl, egda, sa, nhl_egda, de, pso_informed, ga, random]
seeds: 10
evaluations: 20000

claims:
  - says: NHL, EGDA and the hybrid each bring the tank inside both ranges, with most seeds.
    source: Ours
    measure: inside
    where: {algorithm: [nhl, egda, nhl_egda]}
    above: 0.5
    holds_for: every
    caveat: Our NHL stops as soon as the steady state is inside the ranges, which the paper's does not.
