# A precision other than 1, on a network.
game: {type: lupi, actions: 99}
rounds: {players: 20, per_period: all}
population:
  a: {size: 2000, rule: gci, window: {integers: [1, 10]}, precision: 0.8}
information: {network: {type: small_world, degree: 6, rewire: 0.1}}
periods: 1000
replicates: 4
seed: 1
