# The experiment that Ren proposes in "Learning Fuzzy Cognitive Maps by a Hybrid Method Using
# Nonlinear Hebbian Learning and Extended Great Deluge Algorithm", on transient records.
# Problems are the blocks of every test, so the runs go to more maps rather than to more seeds.
name: recovery
kind: recovery
map_sizes: [5, 10, 20, 40, 100]
densities: [0.2, 0.4]
noises: [0.0, 0.01, 0.1]
priors: [none, structure, expert]
maps: 2 # more would take the published folders past 40 MB
records: transient
loss: absolute # as in eq. 7
starts: 100
steps: 3
algorithms: [nhl, egda, sa, nhl_egda, gauss_newton, least_squares, lasso]
seeds: 1
evaluations: 20000

tune: # the paper gives no parameters, so each of its learners gets the same trials, on other maps
  problems: {map_sizes: [5, 10, 40], densities: [0.3], noises: [0.0, 0.1], maps: [1000]}
  measure: model_error
  trials: 24
  defaults: false
  ranges: # egda and sa have the ranges that they declare
    nhl:
      rate: &rate {low: 1.0e-5, high: 1, log: true}
      decay: *rate
      passes: &passes {low: 1, high: 100, log: true}
      recorded: &either [0, 1]
    nhl_egda:
      nhl.rate: *rate
      nhl.decay: *rate
      nhl.passes: *passes
      nhl.recorded: *either
      egda.first_step: {low: 0.001, high: 1, log: true}
      egda.last_step: {low: 1.0e-5, high: 0.1, log: true}
      egda.drain: {low: 0.01, high: 1, log: true}
    gauss_newton: {}
    least_squares: {}
    lasso: {}

claims:
  - says: The hybrid recovers the map more accurately than NHL.
    source: &paper Ren
    measure: model_error
    of: {algorithm: nhl_egda}
    against: {algorithm: nhl}
    below: 1
    caveat: &schedules >-
      The paper gives no learning rate, step or level schedule, so these are ours, as are the
      transient records and the noise on the expert's guess.

  - says: The hybrid fits the records more accurately than NHL.
    source: *paper
    of: {algorithm: nhl_egda}
    against: {algorithm: nhl}
    below: 1
    caveat: *schedules

  - says: The hybrid reaches a given error in fewer evaluations than EGDA and SA.
    source: *paper
    measure: evaluations_to_target
    of: {algorithm: nhl_egda}
    against: {algorithm: [egda, sa]}
    below: 1
    caveat: >-
      The schedules are ours, and they stretch over the whole budget whatever the start. The price
      of a Hebbian pass in evaluations is ours too; the next claim counts CPU time instead.

  - says: The hybrid reaches a given error in less CPU time than EGDA and SA.
    source: *paper
    measure: seconds_to_target
    of: {algorithm: nhl_egda}
    against: {algorithm: [egda, sa]}
    below: 1
    caveat: *schedules

  - says: Starting from NHL's result makes EGDA recover the map more accurately.
    source: *paper
    measure: model_error
    of: {algorithm: nhl_egda}
    against: {algorithm: egda}
    below: 1
    caveat: *schedules

  - says: Noise-free transient records suffice to learn a map, to a mean weight error under 0.05.
    source: Ours, as a control for the study steady
    measure: weight_error
    where: {map_size: [5, 10, 20], noise: 0.0, prior: none, algorithm: gauss_newton}
    below: 0.05
