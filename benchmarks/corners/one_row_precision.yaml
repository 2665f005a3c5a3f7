# Alike agents with a precision other than 1.
game: {type: lupi, actions: 99}
rounds: {players: 27}
population:
  a: {size: 100, rule: gci, window: 5, precision: 0.8}
information: {network: complete}
periods: 100000
replicates: 10
seed: 1
