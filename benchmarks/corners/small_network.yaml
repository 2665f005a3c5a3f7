# A small network, drawn afresh for many short runs.
game: {type: lupi, actions: 30}
rounds: {players: 10, per_period: all}
population:
  a: {size: 100, rule: gci, window: {integers: [1, 10]}}
information: {network: {type: small_world, degree: 6, rewire: 0.1}}
periods: 100
replicates: 1000
seed: 1
