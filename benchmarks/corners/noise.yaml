# Noise, with a precision other than 1.
game: {type: lupi, actions: 99}
rounds: {players: {poisson: 26.9}}
population:
  a: {size: 300, rule: gci, window: {integers: [1, 10]}, noise: 0.001, precision: 0.8}
information: {network: complete}
periods: 2000
replicates: 8
seed: 1
