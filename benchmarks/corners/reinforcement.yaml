# Reinforcement on a complete network.
game: {type: lupi, actions: 99}
rounds: {players: {poisson: 26.9}}
population:
  a: {size: 200, rule: reinforcement, window: {integers: [1, 10]}}
information: {network: complete}
periods: 50000
replicates: 10
seed: 1
