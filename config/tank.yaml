# Ren's industrial example: tune the experts' map of a tank until it settles inside two ranges,
# with the least change to its weights.
name: tank
kind: control
datasets: [tank]
algorithms: [sqp, nhl, egda, sa, nhl_egda, de, pso_informed, ga, random]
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

  - says: DE, EGDA and the hybrid each move the weights less than 1.2 times as far as SQP.
    source: Ours
    of: {algorithm: [de, egda, nhl_egda]}
    against: {algorithm: sqp}
    below: 1.2
    holds_for: every
    caveat: &derivatives SQP uses exact derivatives of the steady state; the others see only the error.

  - says: NHL alone moves the weights more than 1.2 times as far as SQP.
    source: Ours
    of: {algorithm: nhl}
    against: {algorithm: sqp}
    above: 1.2
    holds_for: every
    caveat: NHL's update does not look at the ranges or at the size of the change.

  - says: Uniform sampling moves the weights more than 1.2 times as far as SQP.
    source: Ours
    of: {algorithm: random}
    against: {algorithm: sqp}
    above: 1.2
    holds_for: every
    caveat: *derivatives
