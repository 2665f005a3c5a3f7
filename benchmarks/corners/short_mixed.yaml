# Very many short runs of agents who differ.
game: {type: slupi, actions: 100}
rounds: {players: 30}
population:
  a: {size: 30, rule: gci, window: {integers: [1, 10]}}
information: {network: complete}
periods: 20
replicates: 20000
seed: 1
