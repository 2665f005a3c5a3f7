# Three players and three actions, with a precision other than 1.
game: {type: lupi, actions: 3}
rounds: {players: 3}
population:
  a: {size: 3, rule: gci, precision: 0.8}
information: {network: complete}
periods: 1000000
replicates: 4
seed: 1
