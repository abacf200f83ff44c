# The study as it was run, with every default spelled out.
name: recovery
kind: recovery
rule: modified
transfer: sigmoid
steepness: 1.0
loss: absolute
order: 1
bias: false
free_run: 1
map_sizes: [5, 10, 20, 40, 100]
densities: [0.2, 0.4]
noises: [0.0, 0.01, 0.1]
priors: [none, structure, expert]
maps: 2
records: transient
starts: 100
steps: 3
expert_noise: 0.2
description: ''
algorithms:
- {name: nhl, use: nhl, rate: 0.01, decay: 0.001, passes: null, tolerance: 0.0001, recorded: false, 
    retention: null}
- {name: egda, use: egda, first_step: 0.2, last_step: 0.001, drain: 0.1}
- {name: sa, use: sa, first_step: 0.2, last_step: 0.001, first_temperature: 0.001, last_temperature: 
    1e-08}
- name: nhl_egda
  chain:
  - {use: nhl, rate: 0.01, decay: 0.001, passes: null, tolerance: 0.0001, recorded: false, retention: 
      null}
  - {use: egda, first_step: 0.2, last_step: 0.001, drain: 0.1}
- {name: gauss_newton, use: gauss_newton, starts: null, iterations: 100, tolerance: 1e-06, ridge: 
    0.0, l1: 0.0}
- {name: least_squares, use: least_squares, ridge: 0.0}
- {name: lasso, use: lasso, l1: null, folds: 5}
seeds: [0]
evaluations: 20000
tune:
  problems:
    map_sizes: [5, 10, 40]
    densities: [0.3]
    noises: [0.0, 0.1]
    maps: [1000]
  trials: 24
  seeds: 1
  measure: model_error
  ranges:
    nhl:
      rate: {low: 1e-05, high: 1.0, log: true, whole: false}
      decay: {low: 1e-05, high: 1.0, log: true, whole: false}
      passes: {low: 1.0, high: 100.0, log: true, whole: true}
      recorded: {low: 0.0, high: 1.0, log: false, whole: true}
    egda:
      first_step: {low: 0.001, high: 1.0, log: true, whole: false}
      last_step: {low: 1e-05, high: 0.1, log: true, whole: false}
      drain: {low: 0.01, high: 1.0, log: true, whole: false}
    sa:
      first_step: {low: 0.001, high: 1.0, log: true, whole: false}
      last_step: {low: 1e-05, high: 0.1, log: true, whole: false}
      first_temperature: {low: 1e-06, high: 0.1, log: true, whole: false}
      last_temperature: {low: 1e-09, high: 0.001, log: true, whole: false}
    nhl_egda:
      nhl.rate: {low: 1e-05, high: 1.0, log: true, whole: false}
      nhl.decay: {low: 1e-05, high: 1.0, log: true, whole: false}
      nhl.passes: {low: 1.0, high: 100.0, log: true, whole: true}
      nhl.recorded: {low: 0.0, high: 1.0, log: false, whole: true}
      egda.first_step: {low: 0.001, high: 1.0, log: true, whole: false}
      egda.last_step: {low: 1e-05, high: 0.1, log: true, whole: false}
      egda.drain: {low: 0.01, high: 1.0, log: true, whole: false}
    gauss_newton: {}
    least_squares: {}
    lasso: {}
  defaults: false
claims:
- says: The hybrid recovers the map more accurately than NHL.
  source: Ren
  caveat: The paper gives no learning rate, step or level schedule, so these are ours, as are the 
    transient records and the noise on the expert's guess.
  measure: model_error
  of:
    algorithm: [nhl_egda]
  against:
    algorithm: [nhl]
  below: 1.0
- says: The hybrid fits the records more accurately than NHL.
  source: Ren
  caveat: The paper gives no learning rate, step or level schedule, so these are ours, as are the 
    transient records and the noise on the expert's guess.
  of:
    algorithm: [nhl_egda]
  against:
    algorithm: [nhl]
  below: 1.0
- says: The hybrid reaches a given error in fewer evaluations than EGDA and SA.
  source: Ren
  caveat: The schedules are ours, and they stretch over the whole budget whatever the start. The 
    price of a Hebbian pass in evaluations is ours too; the next claim counts CPU time instead.
  measure: evaluations_to_target
  of:
    algorithm: [nhl_egda]
  against:
    algorithm: [egda, sa]
  below: 1.0
- says: The hybrid reaches a given error in less CPU time than EGDA and SA.
  source: Ren
  caveat: The paper gives no learning rate, step or level schedule, so these are ours, as are the 
    transient records and the noise on the expert's guess.
  measure: seconds_to_target
  of:
    algorithm: [nhl_egda]
  against:
    algorithm: [egda, sa]
  below: 1.0
- says: Starting from NHL's result makes EGDA recover the map more accurately.
  source: Ren
  caveat: The paper gives no learning rate, step or level schedule, so these are ours, as are the 
    transient records and the noise on the expert's guess.
  measure: model_error
  of:
    algorithm: [nhl_egda]
  against:
    algorithm: [egda]
  below: 1.0
- says: Noise-free transient records suffice to learn a map, to a mean weight error under 0.05.
  source: Ours, as a control for the study steady
  measure: weight_error
  where:
    map_size: [5, 10, 20]
    noise: [0.0]
    prior: [none]
    algorithm: [gauss_newton]
  below: 0.05
