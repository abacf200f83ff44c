# DREAM4 with each gene centred on its mean, so that no edge has to stand in for a resting level.
name: dream4-centred
kind: measured
datasets: [dream4_1, dream4_2, dream4_3, dream4_4, dream4_5]
store_networks: false # they are the challenge's data
scaling: mean
transfer: tanh
steepness: 1
algorithms: # `python -m benchmarks genes` chose the penalties, on invented networks
  - gauss_newton
  - {name: gauss_newton-penalised, use: gauss_newton, ridge: 0.01, l1: 0.003}
  - least_squares
  - {name: least_squares-penalised, use: least_squares, ridge: 0.03}
  - lasso
  - {name: lasso-fixed, use: lasso, l1: 0.003}
  - sparse_bayes
  - forest
seeds: 1
evaluations: 20000

claims:
  - says: Every learner tells true edges from absent ones better than chance.
    source: Ours
    measure: auroc
    above: 0.5
    holds_for: every
