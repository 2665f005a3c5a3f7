# Few players in a large population.
game: {type: lupi, actions: 30}
rounds: {players: 5}
population:
  a: {size: 20000, rule: gci, window: {integers: [1, 10]}}
  b: {size: 20000, rule: reinforcement, window: {integers: [1, 10]}}
information: {network: {type: small_world, degree: 6, rewire: 0.1}}
periods: 5000
replicates: 4
seed: 1
