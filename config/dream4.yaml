# The learners of maps on the five ten-gene networks of the DREAM4 challenge.
name: dream4
kind: measured
datasets: [dream4_1, dream4_2, dream4_3, dream4_4, dream4_5]
store_networks: false # they are the challenge's data
algorithms:
  [abc, de, ga, hs, ihs, pso, pso_informed, lbfgsb,
   nhl, ahl, dhl, egda, sa, nhl_egda, nhl_de, nhl_rcga,
   rcga, es, bbbc, random, gauss_newton, least_squares, lasso, de_split, shade, cmaes,
   sparse_bayes]
seeds: 5
evaluations: 20000

claims:
  - says: The weights of the regression learners tell true edges from absent ones better than chance.
    source: Ours
    measure: auroc
    where: {algorithm: [gauss_newton, least_squares, lasso]}
    above: 0.5
    holds_for: every
