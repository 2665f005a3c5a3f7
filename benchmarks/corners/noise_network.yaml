# Noise on a network.
game: {type: lupi, actions: 99}
rounds: {players: 20, per_period: all}
population:
  a: {size: 1000, rule: gci, window: {integers: [1, 10]}, noise: 0.001}
  b: {size: 1000, rule: pairwise, window: {integers: [1, 10]}, noise: 0.001}
information: {network: {type: small_world, degree: 6, rewire: 0.1}}
periods: 1000
replicates: 4
seed: 1
