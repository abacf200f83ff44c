# The study as it was run, with every default spelled out.
name: dream100
kind: measured
rule: kosko
transfer: tanh
steepness: 1.0
loss: squared
order: 1
bias: false
free_run: 1
datasets:
- {name: dream3_100_ecoli1}
- {name: dream3_100_ecoli2}
- {name: dream3_100_yeast1}
- {name: dream3_100_yeast2}
- {name: dream3_100_yeast3}
- {name: dream4_100_1}
- {name: dream4_100_2}
- {name: dream4_100_3}
- {name: dream4_100_4}
- {name: dream4_100_5}
store_networks: false
scaling: mean
train_share: 1.0
description: ''
algorithms:
- {name: sparse_bayes, use: sparse_bayes, sweeps: 1000, hubs: 0.5, temperature: null, 
    find_perturbation: true}
- {name: forest, use: forest, trees: 100, ridge: 0.01}
- {name: lasso, use: lasso, l1: null, folds: 5}
- {name: gauss_newton, use: gauss_newton, starts: null, iterations: 100, tolerance: 1e-06, ridge: 
    0.0, l1: 0.0}
seeds: [0]
evaluations: 20000
claims:
- says: sparse_bayes ranks the edges better than each rival, by AUROC.
  source: Ours
  measure: auroc
  of:
    algorithm: [sparse_bayes]
  against:
    algorithm: [others]
  above: 1.0
- says: sparse_bayes ranks the edges better than each rival, by AUPR.
  source: Ours
  measure: aupr
  of:
    algorithm: [sparse_bayes]
  against:
    algorithm: [others]
  above: 1.0
- says: The AUROC of sparse_bayes is above 0.7.
  source: Ours
  measure: auroc
  where:
    algorithm: [sparse_bayes]
  above: 0.7
- says: sparse_bayes takes under a twentieth of the forest's time.
  source: Ours
  measure: cpu_seconds
  of:
    algorithm: [sparse_bayes]
  against:
    algorithm: [forest]
  below: 0.05
