# yaml-language-server: $schema=schema.json
# The default study: small, and in need of no network. docs/study-file.md lists every key.
name: quick
datasets: [synth3, synth10, sunspots]
map_sizes: [4, 8, 12, 22]
dimensionalities: [2, 3]
algorithms: [de, ga, pso_informed, random, lbfgsb, gauss_newton]
seeds: 5
evaluations: 10000
