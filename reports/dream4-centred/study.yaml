# The study as it was run, with every default spelled out.
name: dream4-centred
kind: measured
rule: kosko
transfer: tanh
steepness: 1.0
loss: squared
order: 1
bias: false
free_run: 1
datasets:
- {name: dream4_1}
- {name: dream4_2}
- {name: dream4_3}
- {name: dream4_4}
- {name: dream4_5}
store_networks: false
scaling: mean
train_share: 0.7
description: ''
algorithms:
- {name: gauss_newton, use: gauss_newton, starts: null, iterations: 100, tolerance: 1e-06, ridge: 
    0.0, l1: 0.0}
- {name: gauss_newton-penalised, use: gauss_newton, starts: null, iterations: 100, tolerance: 1e-06, 
    ridge: 0.01, l1: 0.003}
- {name: least_squares, use: least_squares, ridge: 0.0}
- {name: least_squares-penalised, use: least_squares, ridge: 0.03}
- {name: lasso, use: lasso, l1: null, folds: 5}
- {name: lasso-fixed, use: lasso, l1: 0.003, folds: 5}
- {name: sparse_bayes, use: sparse_bayes, sweeps: 1000, hubs: 0.5, temperature: null, 
    find_perturbation: true}
- {name: forest, use: forest, trees: 100, ridge: 0.01}
seeds: [0]
evaluations: 20000
claims:
- {says: Every learner tells true edges from absent ones better than chance., source: Ours, measure: 
    auroc, above: 0.5, holds_for: every}
