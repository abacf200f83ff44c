# Finding the edges of the 100-gene networks of the DREAM3 and DREAM4 challenges.
# Every setting was chosen on invented networks; see `python -m benchmarks edges`.
name: dream100
kind: measured
datasets:
  [dream3_100_ecoli1, dream3_100_ecoli2, dream3_100_yeast1, dream3_100_yeast2, dream3_100_yeast3,
   dream4_100_1, dream4_100_2, dream4_100_3, dream4_100_4, dream4_100_5]
store_networks: false # they are the challenges' data
train_share: 1 # the true network is the held-out answer
scaling: mean
transfer: tanh
steepness: 1
algorithms: [sparse_bayes, forest, lasso, gauss_newton]
seeds: 1
evaluations: 20000

claims:
  - says: sparse_bayes ranks the edges better than each rival, by AUROC.
    source: Ours
    measure: auroc
    of: {algorithm: sparse_bayes}
    against: {algorithm: others}
    above: 1
  - says: sparse_bayes ranks the edges better than each rival, by AUPR.
    source: Ours
    measure: aupr
    of: {algorithm: sparse_bayes}
    against: {algorithm: others}
    above: 1
  - says: The AUROC of sparse_bayes is above 0.7.
    source: Ours
    measure: auroc
    where: {algorithm: sparse_bayes}
    above: 0.7
  - says: sparse_bayes takes under a twentieth of the forest's time.
    source: Ours
    measure: cpu_seconds
    of: {algorithm: sparse_bayes}
    against: {algorithm: forest}
    below: 0.05
