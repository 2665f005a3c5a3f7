# A precision other than 1, with individual initial attractions.
game: {type: lupi, actions: 99}
rounds: {players: {poisson: 26.9}}
population:
  a: {size: 1000, rule: gci, window: {integers: [1, 10]}, precision: 1.5, initial: {shape: {dirichlet: 1.0}}}
information: {network: complete}
periods: 3000
replicates: 8
seed: 1
