# Hundreds of actions.
game: {type: lupi, actions: 600}
rounds: {players: {poisson: 300}}
population:
  a: {size: 1000, rule: gci, window: {integers: [5, 60]}}
  b: {size: 1000, rule: pairwise, window: 20}
information: {network: complete}
periods: 3000
replicates: 6
seed: 1
