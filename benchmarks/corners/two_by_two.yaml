# The smallest game of all.
game: {type: lupi, actions: 2}
rounds: {players: 2}
population:
  a: {size: 2, rule: gci}
information: {network: complete}
periods: 1000000
replicates: 10
seed: 1
