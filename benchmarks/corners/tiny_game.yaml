# Three players and three actions, for a long time.
game: {type: lupi, actions: 3}
rounds: {players: 3}
population:
  a: {size: 3, rule: gci}
information: {network: complete}
periods: 1000000
replicates: 8
seed: 1
